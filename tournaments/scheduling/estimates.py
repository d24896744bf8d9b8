"""What a tournament is likely to take, from each agent's latest run or else from its strategy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db.models import Avg, Count, Max
from django.db.models.functions import Length

from matches import scoring
from matches.models import Board, Run
from roster import strategies
from roster.calls import Usage
from roster.models import Agent
from roster.targets import price_of
from tournaments.models import Tournament

# For an agent that has never played.
INSTRUCTION_TOKENS = 80
ANSWER_TOKENS = 150
CALL_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Share:
    """One agent's part."""

    agent: Agent
    calls: float
    tokens: float
    usd: float | None
    seconds: float
    """The time from its first call to its last, at its concurrency."""
    measured: bool


@dataclass(frozen=True, slots=True)
class Estimate:
    matches: int
    shares: list[Share]

    @property
    def calls(self) -> float:
        return sum(share.calls for share in self.shares)

    @property
    def tokens(self) -> float:
        return sum(share.tokens for share in self.shares)

    @property
    def usd(self) -> float | None:
        """This counts only the agents whose price is known."""
        known = [share.usd for share in self.shares if share.usd is not None]
        return sum(known) if known else None

    @property
    def unpriced(self) -> int:
        return sum(share.usd is None for share in self.shares)

    @property
    def seconds(self) -> float:
        """Remote agents play at the same time; local ones take turns. Scoring is not included."""
        local = [s for s in self.shares if s.agent.team[0].protocol == "local"]
        return max([sum(s.seconds for s in local), *(s.seconds for s in self.shares)])


def estimate(board: Board, agents: Sequence[Agent], rounds: int, field: int = 0) -> Estimate:
    """`field` is the number of entrants, if they are more than `agents`."""
    field, players = max(field, len(agents)), board.players_per_match
    matches_each = math.ceil((field - 1) / (players - 1))
    runs = rounds * (1 if board.vision == "off" else max(matches_each, 1))
    matches = rounds * math.ceil(field * matches_each / players)
    return Estimate(matches, shares_of(board, dict.fromkeys(agents, runs)))


def left_to_play(tournament: Tournament) -> Estimate:
    """Estimate a tournament's unfinished runs. Their matches are not counted."""
    runs = Run.objects.filter(job__tournament=tournament, state=Run.State.OPEN)
    counts = dict(runs.values_list("agent").annotate(Count("id")))
    agents = Agent.objects.filter(id__in=counts).prefetch_related("members__endpoint")
    return Estimate(
        0, shares_of(tournament.board, {a: counts[a.id] for a in agents.order_by("id")})
    )


def shares_of(board: Board, runs: Mapping[Agent, int]) -> list[Share]:
    """Estimate so many runs of each agent."""
    sample = board.task_set.tasks.order_by("id")[:200]
    characters = sample.aggregate(mean=Avg(Length("text"), default=0))["mean"]
    guess = Usage(round(characters / 4) + INSTRUCTION_TOKENS, ANSWER_TOKENS)
    done = Run.objects.filter(agent__in=list(runs), state=Run.State.DONE)
    latest = done.values("agent").annotate(latest=Max("id")).values("latest")
    last_runs = dict(Run.objects.filter(id__in=latest).values_list("agent_id", "measures"))
    size = board.tasks_per_match
    return [_share(a, last_runs.get(a.id), guess, count * size) for a, count in runs.items()]


def _share(agent: Agent, measures: bytes | memoryview | None, guess: Usage, tasks: int) -> Share:
    if measures:
        per_task = scoring.unpack(measures).mean(axis=0).tolist()
        wanted = (scoring.CALLS, scoring.TOKENS, scoring.SECONDS, scoring.USD)
        calls, tokens, seconds, usd = (per_task[column] for column in wanted)
    else:
        calls = strategies.build(agent.strategy, agent.options).calls_per_task
        tokens, seconds, usd = calls * (guess.input + guess.output), calls * CALL_SECONDS, math.nan
    endpoint = agent.team[-1]
    if math.isnan(usd) and (price := price_of(endpoint)):
        usd = price.dollars(guess) * tokens / (guess.input + guess.output)
    at_once = 1 if endpoint.protocol == "local" else min(endpoint.concurrency, tasks)
    dollars = None if math.isnan(usd) else usd * tasks
    return Share(
        agent, calls * tasks, tokens * tasks, dollars, seconds * tasks / at_once, bool(measures)
    )
