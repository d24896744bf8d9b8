"""The scheduler: moves on whatever time has made due. Any number may run at once."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Now
from django.utils import timezone

from matches.models import Run, restamp
from matches.rounds import close_rounds
from roster.models import Agent
from tournaments import checks, jobs, notices, recurrences
from tournaments.models import Job, Tournament

CALLED_OFF = (Tournament.State.CANCELLED, Tournament.State.VOID)


def sweep() -> None:
    now = timezone.now()
    recurrences.start_due(now)
    checks.expire(now)
    scheduled = Tournament.objects.filter(state=Tournament.State.SCHEDULED, starts__lte=now)
    scheduled.update(state=Tournament.State.RUNNING)

    abandoned = Job.objects.filter(state=Job.State.RUNNING, lease_ends__lt=Now())
    abandoned.update(state=Job.State.WAITING, since=now, status="", worker="", lease_ends=None)

    # One whose retry came due while the site was down gets that try before the deadline counts.
    running = Q(tournament__state=Tournament.State.RUNNING)
    jobs.wake(Job.objects.filter(running, retry_at__lte=now))

    overdue = running & Q(state=Job.State.STALLED, tournament__deadline__lte=now)
    unwanted = Q(tournament__state__in=CALLED_OFF) | Q(agent__state=Agent.State.RETIRED)
    idle = Job.objects.filter(state__in=(Job.State.WAITING, Job.State.STALLED))
    for job in idle.filter(overdue | unwanted).select_related("tournament"):
        blameless = job.our_fault or job.tournament.state in CALLED_OFF
        give_up(job, Run.State.DROPPED if blameless else Run.State.MISSED)

    finish_tournaments()


@transaction.atomic
def give_up(job: Job, run_state: str) -> None:
    """End a job that nobody has touched since it was read, leaving its open runs unrated."""
    unchanged = Job.objects.filter(id=job.id, state=job.state, attempt=job.attempt)
    if unchanged.update(state=Job.State.DONE, since=timezone.now(), retry_at=None):
        round_ids = list(jobs.open_runs(job).values_list("round_id", flat=True))
        restamp(job.tournament.board_id, round_ids)
        jobs.open_runs(job).update(state=run_state)
        close_rounds(round_ids)


def finish_tournaments() -> None:
    """Also those that their last reply paused, by reaching the budget."""
    unfinished = Job.objects.filter(tournament=OuterRef("id")).exclude(state=Job.State.DONE)
    played = Tournament.objects.filter(~Exists(unfinished), state__in=Tournament.LIVE)
    for tournament in played:
        with transaction.atomic():
            ending = Tournament.objects.filter(id=tournament.id, state__in=Tournament.LIVE)
            if ending.update(state=Tournament.State.FINISHED, finished=timezone.now()):
                restamp(tournament.board_id)
                notices.results(tournament)
