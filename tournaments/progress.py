"""How far a tournament has come."""

from dataclasses import dataclass

from django.db.models import Count, Sum

from matches.models import Run
from tournaments.models import Job, Tournament


@dataclass(frozen=True, slots=True)
class Progress:
    answered: int
    total: int
    status: str
    """What it is waiting for, such as a download."""
    playing: bool
    """False once every entrant is done or stalled, or the tournament is stopped."""


def progress_of(tournament: Tournament) -> Progress:
    runs = Run.objects.filter(round__tournaments=tournament)
    sums = runs.aggregate(answered=Sum("answered", default=0), runs=Count("id"))
    active = tournament.jobs.filter(
        state__in=(Job.State.WAITING, Job.State.RUNNING),
        tournament__state__in=(Tournament.State.SCHEDULED, Tournament.State.RUNNING),
    )
    statuses = list(active.values_list("status", flat=True))
    # A download says more than the jobs that wait behind it.
    status = min(filter(None, statuses), default="")
    total = sums["runs"] * tournament.board.tasks_per_match
    return Progress(sums["answered"], total, status, bool(statuses))
