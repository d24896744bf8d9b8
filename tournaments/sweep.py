"""The scheduler: moves on whatever time has made due. Any number may run at once."""

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.db.models.functions import Now
from django.utils import timezone

from matches.models import Run, restamp
from matches.rounds import close_rounds
from tournaments import jobs
from tournaments.models import Job, Tournament


def sweep() -> None:
    now = timezone.now()
    scheduled = Tournament.objects.filter(state=Tournament.State.SCHEDULED, starts__lte=now)
    scheduled.update(state=Tournament.State.RUNNING)

    abandoned = Job.objects.filter(state=Job.State.RUNNING, lease_ends__lt=Now())
    abandoned.update(state=Job.State.WAITING, since=now, status="", worker="", lease_ends=None)

    stalled = Job.objects.filter(
        state=Job.State.STALLED, tournament__state=Tournament.State.RUNNING
    )
    # One whose retry came due while the site was down gets that try before the deadline counts.
    jobs.wake(stalled.filter(retry_at__lte=now))
    for job in stalled.filter(tournament__deadline__lte=now).select_related("tournament"):
        give_up(job, Run.State.DROPPED if job.our_fault else Run.State.MISSED)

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
    unfinished = Job.objects.filter(tournament=OuterRef("id")).exclude(state=Job.State.DONE)
    running = Tournament.objects.filter(~Exists(unfinished), state=Tournament.State.RUNNING)
    for tournament in running:
        with transaction.atomic():
            ending = running.filter(id=tournament.id)
            if ending.update(state=Tournament.State.FINISHED, finished=timezone.now()):
                restamp(tournament.board_id)
