"""The scheduler: moves on whatever time has made due. Any number may run at once."""

import logging
from collections.abc import Callable, Collection
from datetime import datetime

from django.contrib.auth.models import User
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from matches.models import Board, Purpose, Run, restamp
from matches.rounds import close_rounds
from roster.errors import Refused
from roster.models import Agent
from tournaments.agents import connection_checks
from tournaments.models import Job, Tournament
from tournaments.queue import jobs
from tournaments.scheduling import recurrences, rescoring, settling
from tournaments.site import notices

log = logging.getLogger(__name__)
RUNNING = Q(tournament__state=Tournament.State.RUNNING)
CALLED_OFF = (Tournament.State.CANCELLED, Tournament.State.VOID)


def sweep(in_play: Collection[int] = ()) -> None:
    """`in_play` are the caller's own jobs, whose leases it will renew however late it is."""
    now = timezone.now()
    steps: list[Callable[[], object]] = [
        lambda: connection_checks.expire(now),
        rescoring.start_upgrades,
        lambda: _start_tournaments(now),
        lambda: jobs.expire_leases(in_play),
        # One whose retry came due while the site was down gets that try before the deadline counts.
        lambda: jobs.wake(Job.objects.filter(RUNNING, retry_at__lte=now)),
        lambda: _end_hopeless_jobs(now),
        settling.advance_all,
        finish_tournaments,
        lambda: recurrences.start_due(now),
    ]
    for step in steps:
        try:
            step()
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            log.exception("A step of the sweep failed. The others go on.")


def _start_tournaments(now: datetime) -> None:
    due = Tournament.objects.filter(state=Tournament.State.SCHEDULED, starts__lte=now)
    if due.exists():
        with transaction.atomic():
            Job.objects.filter(tournament__in=due, state=Job.State.WAITING).update(since=now)
            due.update(state=Tournament.State.RUNNING)


def _end_hopeless_jobs(now: datetime) -> None:
    overdue = RUNNING & Q(state=Job.State.STALLED, tournament__deadline__lte=now)
    unwanted = Q(tournament__state__in=CALLED_OFF) | Q(agent__state=Agent.State.RETIRED)
    idle = Job.objects.filter(state__in=(Job.State.WAITING, Job.State.RESTING, Job.State.STALLED))
    for job in idle.filter(overdue | unwanted).select_related("tournament", "agent"):
        if job.tournament.state in CALLED_OFF:
            give_up(job, Run.State.DROPPED)
        else:
            retired = job.agent.state == Agent.State.RETIRED
            _abandon(job, ": it is retired" if retired else ": it was stalled at the deadline")


def give_up_on(job: Job, admin: User) -> None:
    """Do now to a stalled entrant what its tournament's deadline would do."""
    if not (job.state == Job.State.STALLED and _abandon(job, "", admin)):
        raise Refused(f"{job.agent} is not stalled just now, so it stays in {job.tournament}.")


@transaction.atomic
def _abandon(job: Job, why: str, actor: User | None = None) -> bool:
    """The runs that it leaves count against it only if the stall was its own."""
    missed = job.state == Job.State.STALLED and not job.our_fault
    ended = give_up(job, Run.State.MISSED if missed else Run.State.DROPPED)
    if ended:
        jobs.note(job.tournament, f"Gave up on {job.agent} in {job.tournament}{why}.", actor)
    return ended


@transaction.atomic
def give_up(job: Job, run_state: str) -> bool:
    """End a job that nobody has touched since it was read, leaving its open runs unrated."""
    jobs.lock_boards([job.tournament.board_id])
    unchanged = Job.objects.filter(id=job.id, state=job.state, attempt=job.attempt)
    if ended := unchanged.update(state=Job.State.DONE, since=timezone.now(), retry_at=None):
        end_runs(job.tournament.board_id, jobs.open_runs(job), run_state)
    return bool(ended)


def end_runs(board_id: int, open_runs: QuerySet[Run], state: str) -> None:
    if round_ids := set(open_runs.values_list("round_id", flat=True)):
        restamp(board_id, round_ids)
        open_runs.update(state=state)
        close_rounds(round_ids)


def finish_tournaments() -> None:
    """Finish each tournament with no job left, even if its last reply reached the budget."""
    unfinished = Job.objects.filter(tournament=OuterRef("id")).exclude(state=Job.State.DONE)
    played = Tournament.objects.filter(~Exists(unfinished), state__in=Tournament.LIVE)
    for tournament in played:
        with transaction.atomic():
            # Locked as when runs are added, and in that order, so that none is added unseen.
            version = Board.objects.select_for_update().get(id=tournament.board_id).ranked_by_id
            ending = played.filter(id=tournament.id)
            if tournament.purpose == Purpose.RESCORING:
                version = tournament.scored_by_id
                if not (ending.exists() and rescoring.conclude(tournament.rescoring)):
                    continue
            state = Tournament.State.FINISHED
            if ending.update(state=state, finished=timezone.now(), scored_by=version):
                restamp(tournament.board_id)
                jobs.note(tournament, f"Finished {tournament}.")
                notices.results(tournament)
