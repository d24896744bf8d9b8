"""Whether a job may go on: its lease, its tournament's state and budget, its agent's cap."""

import enum
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from django.db import connection
from django.db.models import Count, F, Min, Q, Sum
from django.utils import timezone

from matches.models import Board, Run
from roster.models import Agent
from roster.wording import dollars
from tournaments.models import Event, Job, Spend, Tournament
from tournaments.queue.jobs import Lease
from tournaments.site import notices

Limit = tuple[str, int]
"""A budget, a cap or an owner's share of a budget: "tournament", "agent" or "share", and an id."""
Position = tuple[float, int]
"""A run's place in the order in which a short budget is spent: its round, and then its id."""
OWNER_SHARE = 0.5
"""A price that an owner states may be wrong, so it can use only this much of a shared budget."""


class Instruction(enum.Enum):
    GO = enum.auto()
    HALT = enum.auto()
    CAPPED = enum.auto()
    OVER_SHARE = enum.auto()
    LOST = enum.auto()


class Terms(NamedTuple):
    tournament_id: int
    tournament_state: str
    budget: float | None
    agent_id: int
    agent_state: str
    cap: float | None


class Elsewhere(NamedTuple):
    """Other workers' part of what is left of a budget, and what their runs need, in order."""

    dollars: float = 0
    needs: Sequence[tuple[Position, float]] = ()


def still_held(leases: Collection[Lease]) -> dict[Lease, Terms]:
    """Return the leases that still hold, and keep them so until the transaction ends."""
    # In SQL, because it runs before every batch of replies is saved.
    ids = ", ".join(str(lease.job_id) for lease in leases)
    lock = "FOR UPDATE OF job" if connection.features.has_select_for_update else ""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT job.id, attempt, t.id, t.state, budget, a.id, a.state, spending_cap "
            f"FROM {Job._meta.db_table} job "
            f"JOIN {Tournament._meta.db_table} t ON t.id = tournament_id "
            f"JOIN {Agent._meta.db_table} a ON a.id = agent_id "
            f"WHERE job.id IN ({ids}) AND job.state = %s ORDER BY job.id {lock}",
            [Job.State.RUNNING.value],
        )
        found = {Lease(*row[:2]): Terms(*row[2:]) for row in cursor.fetchall()}
    return {lease: terms for lease, terms in found.items() if lease in leases}


def instructions(held: Mapping[Lease, Terms]) -> dict[Lease, Instruction]:
    """Tell each job what to do now. A tournament that has reached its budget is paused here."""
    budgets = {t.tournament_id: t.budget for t in held.values() if t.budget is not None}
    used = {id_: _use_of(id_, budget) for id_, budget in budgets.items()}
    spent_out = {id_ for id_, budget in budgets.items() if used[id_][0] >= budget}
    for tournament_id in sorted(spent_out):
        _pause_at_budget(tournament_id)
    over_share = {job_id for _, job_ids in used.values() for job_id in job_ids}
    return {
        lease: _instruction(terms, spent_out, lease.job_id in over_share)
        for lease, terms in held.items()
    }


def budget_used(tournament_id: int, budget: float) -> float:
    return _use_of(tournament_id, budget)[0]


def _use_of(tournament_id: int, budget: float) -> tuple[float, list[int]]:
    """Return the dollars that count towards a budget, and the jobs that have used their share."""
    total, share = _spent_where("tournament_id = %s", tournament_id), OWNER_SHARE * budget
    if total < share:
        return total, []
    stated = Spend.objects.filter(job__tournament=tournament_id, judge=False)
    stated = stated.filter(endpoint__owner__isnull=False, endpoint__input_price__isnull=False)
    over = dict(stated.values_list("job").annotate(all=Sum("usd")).filter(all__gte=share))
    if not (over and _is_shared(tournament_id)):
        return total, []
    return total - sum(usd - share for usd in over.values()), list(over)


def _is_shared(tournament_id: int) -> bool:
    return Job.objects.filter(tournament=tournament_id).count() > 1


def dollars_left(worker: str) -> tuple[dict[Limit, float], dict[int, Elsewhere]]:
    """Return a worker's part of each limit on its jobs, and by tournament, the others' part.

    Workers share a limit by their number of jobs.
    """
    running = Job.objects.filter(state=Job.State.RUNNING)
    own = Count("id", filter=Q(worker=worker))
    left, elsewhere = {}, {}
    for holder, field in (("tournament", "tournament__budget"), ("agent", "agent__spending_cap")):
        limited = running.exclude(**{field: None}).values_list(holder, field)
        for id_, most, jobs, mine in limited.annotate(jobs=Count("id"), mine=own).filter(
            mine__gt=0
        ):
            used = spent_by(id_) if holder == "agent" else budget_used(id_, most)
            left[holder, id_] = (most - used) * mine / jobs
            if holder == "tournament" and _is_shared(id_):
                left["share", id_] = OWNER_SHARE * most
            if holder == "tournament" and mine < jobs:
                theirs = (most - used) * (jobs - mine) / jobs
                elsewhere[id_] = Elsewhere(theirs, _needs_of_others(id_, worker))
    return left, elsewhere


def _needs_of_others(tournament_id: int, worker: str) -> list[tuple[Position, float]]:
    """Sum up by round what the unfinished runs that other workers are playing will cost."""
    board = Board.objects.get(tournaments=tournament_id)
    playing = Job.objects.filter(tournament=tournament_id, state=Job.State.RUNNING, usd_a_run__gt=0)
    due = Q(job__through_round=None) | Q(round__lte=F("job__through_round"))
    runs = Run.objects.filter(due, job__in=playing.exclude(worker=worker), state=Run.State.OPEN)
    need = Sum(F("job__usd_a_run") * (board.tasks_per_match - F("answered")))
    rounds = runs.values_list("round").annotate(Min("id"), need=need).order_by("round")
    return [
        (position_of(board, round_id, run_id), usd / board.tasks_per_match)
        for round_id, run_id, usd in rounds
    ]


def position_of(board: Board, round_id: int, run_id: int) -> Position:
    # With vision on, a run cannot end without its rivals, so a round's runs have one place.
    return round_id, run_id if board.vision == "off" else 0


def spent_by(agent_id: int) -> float:
    """Return what counts towards an agent's cap, which a judge's calls do not."""
    return _spent_where("agent_id = %s AND NOT judge", agent_id)


def _spent_where(condition: str, id_: int) -> float:
    # In SQL, because it runs after every batch of replies is saved.
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT coalesce(sum(usd), 0) FROM {Spend._meta.db_table} "
            f"JOIN {Job._meta.db_table} job ON job.id = job_id WHERE {condition}",
            [id_],
        )
        return float(cursor.fetchone()[0])


def spent(**where: object) -> float:
    return float(Spend.objects.filter(**where).aggregate(usd=Sum("usd", default=0.0))["usd"])


def _instruction(terms: Terms, spent_out: set[int], over_share: bool) -> Instruction:
    stopped = terms.tournament_state != Tournament.State.RUNNING or terms.tournament_id in spent_out
    if stopped or terms.agent_state == Agent.State.RETIRED:
        return Instruction.HALT
    if terms.cap is not None and spent_by(terms.agent_id) >= terms.cap:
        return Instruction.CAPPED
    return Instruction.OVER_SHARE if over_share else Instruction.GO


def _pause_at_budget(tournament_id: int) -> None:
    running = Tournament.objects.filter(id=tournament_id, state=Tournament.State.RUNNING)
    if running.update(state=Tournament.State.PAUSED, paused=timezone.now()):
        tournament = Tournament.objects.get(id=tournament_id)
        text = f"Paused {tournament}: it reached its budget of {dollars(tournament.budget or 0)}."
        Event.objects.create(tournament=tournament, text=text)
        notices.tell_admins(f"{tournament.board}: {text}", tournament.get_absolute_url())
