"""Catching up: an agent plays a board's earlier rounds alone, against the runs stored there."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.template.defaultfilters import pluralize
from django.urls import reverse_lazy

from matches.boards import playable
from matches.models import Board, Purpose, Round, Run
from matches.rounds import PUBLIC, tasks_seen_in
from matches.tasks import starter
from roster.errors import Refused
from roster.models import Agent
from roster.wording import dollars
from tournaments.models import Event, Tournament
from tournaments.scheduling import round_robin
from tournaments.scheduling.estimates import Estimate, shares_of
from tournaments.site import notices

HELD = Q(rated=True, state__in=(Run.State.DONE, Run.State.OPEN))
"""Matches the runs that count, or will. An agent without one in a round lacks that round."""
NO_SHARING = "With vision on, rivals play side by side, so nobody can catch up."


@dataclass(frozen=True, slots=True)
class Backlog:
    """The earlier rounds that one agent lacks."""

    agent: Agent
    rounds: list[Round]
    """Those that it may play, oldest first."""
    barred: int = 0
    reason: str = ""
    """Why it may not play the `barred` others."""


def backlogs(board: Board, agents: Sequence[Agent], latest: int | None = None) -> list[Backlog]:
    """Return a backlog for each of these agents that has one, of at most `latest` rounds."""
    finished = Run.objects.filter(round=OuterRef("id"), rated=True, state=Run.State.DONE)
    earlier = list(board.rounds.filter(Exists(finished)).defer("lineups").order_by("id"))
    held, exposure, found = rounds_held(board, agents), _Exposure(board), []
    for agent in agents:
        if not (lacking := [round_ for round_ in earlier if round_.id not in held[agent.id]]):
            continue
        if board.vision != "off":
            allowed, reason = list[Round](), NO_SHARING
        elif round_robin.incompatibility(board, agent):
            allowed, reason = [], "It needs more reviews a task than this board allows."
        else:
            allowed, reason = exposure.unseen_by(agent, lacking)
        chosen = allowed[-latest:] if latest else allowed
        found.append(Backlog(agent, chosen, len(lacking) - len(allowed), reason))
    return found


def rounds_held(board: Board, agents: Sequence[Agent], runs: Q = HELD) -> dict[int, set[int]]:
    """Return the ids of the board's rounds in which each agent has such a run."""
    held = defaultdict(set)
    own = Run.objects.filter(runs, round__board=board, agent__in=agents)
    for agent_id, round_id in own.values_list("agent", "round"):
        held[agent_id].add(round_id)
    return held


class _Exposure:
    """Knows which of a board's tasks a submitter could have prepared answers to."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._known: dict[int, set[int]] = {}

    @cached_property
    def _public(self) -> set[int]:
        return tasks_seen_in(PUBLIC | Q(board__task_set__slug=starter.SLUG), self._board)

    def unseen_by(self, agent: Agent, rounds: list[Round]) -> tuple[list[Round], str]:
        """Return the rounds that the agent cannot answer from memory, and what bars the rest."""
        if agent.owner_id is None or agent.metered:  # the operator's own, or at a known provider
            return rounds, ""
        private = [round_ for round_ in rounds if self._public.isdisjoint(round_.task_ids)]
        known = self._known_to(agent.owner_id) if private else set()
        unseen = [round_ for round_ in private if known.isdisjoint(round_.task_ids)]
        causes = ["have been public"] * (len(private) < len(rounds))
        causes += ["were sent or shown to that owner before"] * (len(unseen) < len(private))
        reason = f"It runs on its owner's server, and the tasks {' or '.join(causes)}."
        return unseen, reason if causes else ""

    def _known_to(self, owner_id: int) -> set[int]:
        if owner_id not in self._known:
            own = Run.objects.filter(agent__members__endpoint__owner=owner_id)
            reached = own.filter(~Q(state=Run.State.DROPPED) | Q(job__attempt__gt=0))
            rounds = Q(id__in=reached.values("round")) | Q(read_by=owner_id)
            self._known[owner_id] = tasks_seen_in(rounds, self._board)
        return self._known[owner_id]


def estimate(board: Board, found: Sequence[Backlog]) -> dict[int, Estimate]:
    """Return the likely cost of each backlog that can be played, judging included, by agent id."""
    runs = {backlog.agent: len(backlog.rounds) for backlog in found if backlog.rounds}
    return {share.agent.id: Estimate(0, [share]) for share in shares_of(board, runs)}


@transaction.atomic
def schedule(
    board: Board,
    agents: Sequence[Agent],
    latest: int | None = None,
    *,
    key: str = "",
    actor: User | None = None,
    name: str = "",
    **details: Any,
) -> Tournament:
    """Schedule the backlogs of those of these agents that may play them, once for a `key`."""
    board = Board.objects.select_for_update().get(id=board.id)
    if key and (scheduled := board.tournaments.filter(fingerprint=key).first()):
        return scheduled
    round_robin.check_start(details.get("starts"))
    found = backlogs(board, agents, latest)
    wanted = {backlog.agent: backlog.rounds for backlog in found if backlog.rounds}
    if not wanted:
        why = f"{found[0].agent} cannot catch up. {found[0].reason}" if found else ""
        raise Refused(why or "No chosen agent has an earlier round left to play.")
    name = name or name_for(list(wanted))
    tournament = round_robin.new_tournament(board, name=name, fingerprint=key, **details)
    add_runs(tournament, wanted, actor)
    return tournament


def name_for(agents: Sequence[Agent]) -> str:
    return f"Catch-up of {agents[0] if len(agents) == 1 else f'{len(agents)} agents'}"[:100]


def add_runs(
    tournament: Tournament, wanted: Mapping[Agent, Sequence[Round]], actor: User | None = None
) -> None:
    """Enter each agent for those earlier rounds. Call it with the board locked."""
    board, count = tournament.board, sum(map(len, wanted.values()))
    round_robin.check_agents(board, wanted)
    round_robin.check_size(count)
    jobs = round_robin.jobs_for(tournament, list(wanted))
    runs = Run.objects.bulk_create(
        round_robin.new_run(round_, job)
        for job, rounds in zip(jobs, wanted.values(), strict=True)
        for round_ in rounds
    )
    by_round = defaultdict(list)
    for run in runs:
        by_round[run.round_id].append(run.id)
    tournament.rounds.add(*by_round)
    for round_ in board.rounds.filter(id__in=by_round, lineups__isnull=False):
        add_lineups(round_, by_round[round_.id], board.players_per_match)
    tournament.catch_up = True
    tournament.save(update_fields=["catch_up"])
    size = f"{len(wanted)} agent{pluralize(len(wanted))}, {count} run{pluralize(count)}"
    text = f"Scheduled {tournament} on earlier rounds of {board}: {size}."
    tournament.events.create(actor=actor, text=text)


def add_lineups(round_: Round, new_ids: list[int], players: int) -> None:
    """Where matches are larger than two, add the fewest in which each new run meets every other."""
    held = round_.runs.filter(HELD).exclude(id__in=new_ids)
    rivals, seats = list(held.order_by("id").values_list("id", flat=True)), players - 1
    for run_id in new_ids:
        # The last match is filled up from the one before it.
        starts = (min(start, max(len(rivals) - seats, 0)) for start in range(0, len(rivals), seats))
        round_.lineups = [
            *(round_.lineups or []),
            *([*rivals[s : s + seats], run_id] for s in starts),
        ]
        rivals.append(run_id)
    round_.save(update_fields=["lineups"])


@transaction.atomic
def set_budget(board: Board, actor: User, budget: float | None) -> None:
    """Have agents catch up on approval for up to `budget` dollars each, or with None, not."""
    if budget is not None and board.vision != "off":
        raise Refused(NO_SHARING)
    board.catch_up_budget = budget
    board.save(update_fields=["catch_up_budget"])
    rule = "off" if budget is None else f"on, for up to {dollars(budget)} an agent"
    Event.objects.create(actor=actor, text=f"Turned catching up on approval {rule}, on {board}.")


def on_approval(agent: Agent) -> list[Tournament]:
    """Start the agent on each board that says so, with the latest rounds that fit its budget."""
    boards = Board.objects.filter(purpose=Purpose.RATED, catch_up_budget__isnull=False)
    started = []
    for board in filter(playable, boards.order_by("id")):
        try:
            if found := backlogs(board, [agent]):
                latest = _affordable(board, found[0])
                started.append(schedule(board, [agent], latest, budget=board.catch_up_budget))
        except Refused as error:
            text = f"No catch-up was started on {board}: {error}"
            Event.objects.create(text=text)
            notices.tell_admins(text, reverse_lazy("schedule-on", args=[board.slug]))
    return started


def _affordable(board: Board, backlog: Backlog) -> int | None:
    share = estimate(board, [backlog]).get(backlog.agent.id)
    if not (share and share.usd and board.catch_up_budget):
        return None
    each = share.usd / len(backlog.rounds)
    if each > board.catch_up_budget:
        raise Refused(
            f"One round of {backlog.agent} would cost about ${each:.2f}, over the budget."
        )
    # A tenth is kept back, so that a slight error in the estimate does not pause it.
    return max(int(0.9 * board.catch_up_budget / each), 1)
