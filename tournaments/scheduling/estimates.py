"""What a tournament is likely to take, from each agent's latest run or else from its strategy."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from enum import StrEnum
from itertools import chain
from typing import Any

from django.db.models import Avg, Count, Max, Q, Sum
from django.db.models.functions import Coalesce, Length

from matches.models import Answer, Board, Run
from roster import strategies
from roster.calls import Usage
from roster.models import Agent, Endpoint
from roster.targets import price_of
from roster.versions import versions_of
from roster.wording import first_few
from tournaments.models import Spend, Tournament

# For an agent that has never played.
INSTRUCTION_TOKENS = 80
ANSWER_TOKENS = 150
CALL_SECONDS = 5
# For a judge that has marked nothing yet, beside the task and the answer.
JUDGE_INSTRUCTION_TOKENS = 250
MARKS_TOKENS = 80


class Basis(StrEnum):
    """What an agent's figures are estimated from."""

    RUN = "its latest run"
    EARLIER_VERSION = "an earlier version"
    STRATEGY = "its strategy"
    ONE_CALL = "one call a task"


_CAVEATS = {
    Basis.ONE_CALL: "Your own code has not played yet, so this assumes one call a task for {}. "
    "Multiply by the calls that the code makes, or play one round and estimate again.",
    Basis.EARLIER_VERSION: "This goes by an earlier version of {}, which may make other calls.",
}


@dataclass(frozen=True, slots=True)
class JudgeShare:
    """What an LLM judge takes to mark some answers. Repeated answers make it less."""

    calls: float
    tokens: float
    usd: float | None
    seconds: float


@dataclass(frozen=True, slots=True)
class AgentShare:
    """One agent's part."""

    agent: Agent
    calls: float
    tokens: float
    usd: float | None
    seconds: float
    """The time from its first call to its last, at its concurrency."""
    basis: Basis
    judge: JudgeShare | None = None

    @property
    def measured(self) -> bool:
        return self.basis is Basis.RUN


@dataclass(frozen=True, slots=True)
class Estimate:
    matches: int
    shares: list[AgentShare]

    @property
    def judge(self) -> JudgeShare | None:
        """This is what the judge takes for all agents. The other totals include it."""
        if not (parts := [share.judge for share in self.shares if share.judge]):
            return None
        calls, tokens, usd, seconds = zip(*map(astuple, parts), strict=True)
        return JudgeShare(sum(calls), sum(tokens), None if None in usd else sum(usd), sum(seconds))

    @property
    def _parts(self) -> list[AgentShare | JudgeShare]:
        return [*self.shares, *filter(None, [self.judge])]

    @property
    def calls(self) -> float:
        return sum(part.calls for part in self._parts)

    @property
    def tokens(self) -> float:
        return sum(part.tokens for part in self._parts)

    @property
    def usd(self) -> float | None:
        """This counts only the calls whose price is known."""
        known = [part.usd for part in self._parts if part.usd is not None]
        return sum(known) if known else None

    @property
    def unpriced(self) -> int:
        return sum(share.usd is None for share in self.shares)

    @property
    def caveats(self) -> list[str]:
        """These name the agents whose figures may be several times off, and say why."""
        return [
            caveat.format(first_few(names))
            for basis, caveat in _CAVEATS.items()
            if (names := [*dict.fromkeys(s.agent.name for s in self.shares if s.basis is basis)])
        ]

    @property
    def seconds(self) -> float:
        """Remote agents and a judge work at the same time; local agents take turns."""
        local = [s for s in self.shares if s.agent.team[0].protocol == "local"]
        return max([sum(s.seconds for s in local), *(part.seconds for part in self._parts)])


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


def shares_of(board: Board, runs: Mapping[Agent, int]) -> list[AgentShare]:
    """Estimate so many runs of each agent, on the board's passages and at today's prices."""
    prompt = _prompt_tokens(board.kind, _mean_characters(board))
    versions = {agent: _versions_to_go_by(agent) for agent in runs}
    done = Run.objects.filter(agent__in=[*chain(*versions.values())], state=Run.State.DONE)
    alike = Max("id", filter=Q(round__board__kind=board.kind))  # answers differ in length
    latest = done.values("agent").annotate(latest=Coalesce(alike, Max("id"))).values("latest")
    answers = Answer.objects.filter(run__in=latest).values("run")
    means = answers.annotate(
        tasks=Count("id"),
        characters=Avg(Length("task__text")),
        **{f"mean_{cost}": Avg(cost) for cost in ("calls", "tokens", "reviews", "seconds", "usd")},
    )
    by_run = {row["run"]: row for row in means}
    facts = Run.objects.filter(id__in=by_run).values("id", "agent", "usage", "round__board__kind")
    played = {row["agent"]: {**row, **by_run[row["id"]]} for row in facts}
    size = board.tasks_per_match
    judging, shares = judge_estimator(board), []
    for agent, count in runs.items():
        last = next((played[id_] for id_ in versions[agent] if id_ in played), None)
        share = _share(agent, last, prompt, count * size)
        if judging:
            strategy = strategies.build(agent.strategy, agent.options)
            reviews: Any = last["mean_reviews"] if last else strategy.reviews_needed
            # A draft is marked without the known answers, so a question's is marked once more.
            drafts = 1 + reviews + (reviews > 0 and board.kind != "summary")
            share = replace(share, judge=judging(drafts * count * size))
        shares.append(share)
    return shares


def judge_estimator(board: Board) -> Callable[[float], JudgeShare] | None:
    """Return what the board's judge takes for so many answers, by its record if it has one."""
    if not (judge := board.judge):
        return None
    record = Spend.objects.filter(endpoint=judge).aggregate(
        calls=Sum("calls"), tokens=Sum("tokens"), usd=Sum("usd")
    )
    sent = JUDGE_INSTRUCTION_TOKENS + _mean_characters(board) / 4 + ANSWER_TOKENS
    tokens, price = sent + MARKS_TOKENS, price_of(judge)
    usd = price.dollars(Usage(round(sent), MARKS_TOKENS)) if price else None
    if record["calls"]:
        tokens = record["tokens"] / record["calls"]
        usd = usd if record["usd"] is None else record["usd"] / record["calls"]
    seconds = CALL_SECONDS / (1 if judge.protocol == "local" else judge.concurrency)
    return lambda n: JudgeShare(n, n * tokens, None if usd is None else n * usd, n * seconds)


def to_rescore(work: Tournament) -> JudgeShare | None:
    """Estimate what the judge of a rescoring, if it has one, takes to mark what is left."""
    judging, runs = judge_estimator(work.jobs.get().board), work.rescoring.unscored()
    return judging(Answer.objects.filter(run__in=runs, failure="").count()) if judging else None


def _versions_to_go_by(agent: Agent) -> list[int]:
    """Own code does not say how many calls it makes, so its earlier versions stand in for it."""
    if not strategies.names_code(agent.strategy):
        return [agent.id]
    alike = versions_of(agent).filter(strategy=agent.strategy, model=agent.model)
    return list(alike.filter(version__lte=agent.version).reverse().values_list("id", flat=True))


def _mean_characters(board: Board) -> float:
    sample = board.task_set.tasks.order_by("id")[:200]
    return float(sample.aggregate(mean=Avg(Length("text"), default=0))["mean"])


def _prompt_tokens(kind: str, characters: float) -> float:
    return INSTRUCTION_TOKENS + (0 if kind == "qa-hidden" else characters / 4)


def _share(agent: Agent, last: dict[str, Any] | None, prompt: float, tasks: int) -> AgentShare:
    """`last` describes the agent's latest run, and `prompt` is a task's tokens on this board."""
    dearest, billed = agent.team[-1], None
    if last:
        basis = Basis.RUN if last["agent"] == agent.id else Basis.EARLIER_VERSION
        calls, seconds = last["mean_calls"], last["mean_seconds"]
        usage = _scaled_usage(agent, last, prompt)
        tokens = sum(sent + received for _, sent, received in usage)
        if last["mean_usd"] is not None and last["mean_tokens"]:
            billed = last["mean_usd"] * tokens / last["mean_tokens"]
    else:
        calls = strategies.build(agent.strategy, agent.options).calls_per_task
        unstated = strategies.names_code(agent.strategy) and calls == 1
        basis = Basis.ONE_CALL if unstated else Basis.STRATEGY
        prompt += sum(len(agent.call_settings.get(key, "")) for key in ("system", "prompt")) / 4
        usage = [(dearest, calls * prompt, calls * ANSWER_TOKENS)]
        tokens, seconds = calls * (prompt + ANSWER_TOKENS), calls * CALL_SECONDS
    priced = [
        price.dollars(Usage(round(sent), round(received)))
        for endpoint, sent, received in usage
        if (price := price_of(endpoint))
    ]
    usd = sum(priced) if len(priced) == len(usage) else billed
    at_once = 1 if dearest.protocol == "local" else min(dearest.concurrency, tasks)
    dollars = None if usd is None else usd * tasks
    return AgentShare(
        agent, calls * tasks, tokens * tasks, dollars, seconds * tasks / at_once, basis
    )


def _scaled_usage(
    agent: Agent, last: dict[str, Any], prompt: float
) -> list[tuple[Endpoint, float, float]]:
    """Return the tokens that a task would send to and receive from each endpoint that it used."""
    team, count = {str(each.id): each for each in agent.team}, last["tasks"]
    before = _prompt_tokens(last["round__board__kind"], last["characters"])
    usage = [
        (team.get(id_, agent.team[-1]), sent / count, received / count)
        for id_, (sent, received, *_) in last["usage"].items()
    ]
    if not usage:
        sent = last["mean_tokens"] * before / (before + ANSWER_TOKENS)
        usage = [(agent.team[-1], sent, last["mean_tokens"] - sent)]
    # Each call carries the passage once. A shorter one shrinks a prompt by no more than its share.
    all_sent = sum(sent for _, sent, _ in usage) or 1
    scale = max(1 + last["mean_calls"] * (prompt - before) / all_sent, min(prompt / before, 1))
    return [(endpoint, sent * scale, received) for endpoint, sent, received in usage]
