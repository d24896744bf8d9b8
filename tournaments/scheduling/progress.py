"""How far a tournament has come."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, F, Q, Sum

from matches.models import Purpose, Run
from tournaments.models import Job, Tournament


@dataclass(frozen=True, slots=True)
class Progress:
    name: str
    answered: int
    total: int
    status: str
    """What it is waiting for, such as a download."""
    playing: bool
    """False once every entrant is done or stalled, or it is stopped and its last calls are in."""


def progress_of(tournament: Tournament) -> Progress:
    runs = Run.objects.filter(job__tournament=tournament)
    sums = runs.aggregate(answered=Sum("answered", default=0), runs=Count("id"))
    going = Q(tournament__state__in=(Tournament.State.SCHEDULED, Tournament.State.RUNNING))
    active = tournament.jobs.filter(Q(state=Job.State.RUNNING) | going & Q(state=Job.State.WAITING))
    statuses = list(active.values_list("status", flat=True))
    # A download says more than the jobs that wait behind it.
    status = min(filter(None, statuses), default="")
    total = sums["runs"] * tournament.board.tasks_per_match
    if not tournament.rated:  # whose rounds need not be of the board's size
        total = sum(map(len, runs.values_list("round__task_ids", flat=True)))
    if tournament.purpose == Purpose.RESCORING:
        answers, work = Sum("answered", default=0), tournament.rescoring
        total, left = (each.aggregate(n=answers)["n"] for each in (work.runs(), work.unscored()))
        sums["answered"] = total - left
    # Resting entrants are about to be moved on, unless they wait for a stalled one.
    states = set(tournament.jobs.filter(going).values_list("state", flat=True))
    resting = Job.State.RESTING in states and Job.State.STALLED not in states
    return Progress(tournament.name, sums["answered"], total, status, bool(statuses) or resting)


def seconds_left(tournament: Tournament, now: datetime) -> float | None:
    """Estimate when the slowest entrant in play ends, at its pace since a worker took it up.

    The result is None until one has answered. Stalled and waiting entrants have no pace to go by.
    """
    if tournament.state != Tournament.State.RUNNING:
        return None
    runs = Run.objects.filter(job__tournament=tournament, job__state=Job.State.RUNNING)
    unfinished = Q(state=Run.State.OPEN)
    paces = runs.values_list("job", "job__since").annotate(
        lately=Sum("answered", filter=unfinished | Q(finished__gte=F("job__since")), default=0),
        left=Sum(tournament.board.tasks_per_match - F("answered"), filter=unfinished, default=0),
    )
    waits = [(now - since).total_seconds() * left / done for _, since, done, left in paces if done]
    return max(waits, default=None)
