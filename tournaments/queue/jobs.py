"""The job queue: claiming, keeping and giving back leases."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.dispatch import Signal
from django.utils import timezone

from matches.models import Board, Purpose, Run
from roster.errors import Refused
from roster.keys import from_environment
from roster.models import Endpoint
from tournaments.models import Job, Tournament
from tournaments.queue import postgres
from tournaments.site import notices

FIRST_RETRY = timedelta(seconds=30)
LAST_RETRY = timedelta(minutes=15)

_VERSIONS = ("tournament__board__ranked_by", "tournament__scored_by")

woken = Signal()
"""Sent when stalled jobs are put back in the queue."""


@dataclass(frozen=True, slots=True)
class Lease:
    """The right to write for a job, which ends when anyone claims the job again."""

    job_id: int
    attempt: int

    @property
    def held(self) -> Q:
        return Q(id=self.job_id, attempt=self.attempt, state=Job.State.RUNNING)


@dataclass(frozen=True, slots=True)
class Stall:
    status: str
    detail: str = ""
    our_fault: bool = False
    needs_owner: bool = False
    waits_for_rival: bool = False


RIVAL_STALLED = Stall(
    "It waits for a rival that is not playing.", our_fault=True, waits_for_rival=True
)


def lock_boards(ids: Collection[int]) -> None:
    """Hold boards until the transaction ends. Whoever needs one and its jobs takes it first."""
    list(
        Board.objects.select_for_update(no_key=True).filter(id__in=ids).order_by("id").values("id")
    )


def lock_play(board_id: int) -> None:
    """Keep workers from writing for a board's jobs until the transaction ends.

    Call it before changing anything else. A worker that holds a job goes on to lock its agent and
    its tournament, so taking those first could deadlock.
    """
    lock_boards([board_id])
    unfinished = Job.objects.filter(tournament__board=board_id).exclude(state=Job.State.DONE)
    list(unfinished.select_for_update(no_key=True, of=["self"]).order_by("id").values("id"))


def waiting() -> QuerySet[Job]:
    jobs = Job.objects.filter(state=Job.State.WAITING, tournament__state=Tournament.State.RUNNING)
    # A board that is moving to another detector version plays nothing else meanwhile.
    moves = Tournament.objects.filter(rescoring__adopts=True, state__in=Tournament.LIVE)
    held_up = Q(tournament__board__in=moves.values("board"))
    jobs = jobs.filter(~held_up | Q(tournament__purpose=Purpose.RESCORING))
    return jobs.alias(rated=Q(tournament__purpose=Purpose.RATED)).order_by("rated", "id")


def claim(worker: str, most: int, wanted: Q) -> list[Job]:
    """Lease up to `most` of the wanted jobs that are waiting.

    An endpoint is called by one worker at a time, which is what makes its concurrency limit hold
    across workers: a job is left alone while another worker uses any of its endpoints.
    """
    free = waiting().filter(wanted)
    if most <= 0 or not free.exists():
        return []
    with transaction.atomic():
        jobs = list(
            free.select_for_update(skip_locked=True, of=["self"])
            .select_related("agent", *(f"{path}__judge" for path in _VERSIONS))
            .prefetch_related("agent__members__endpoint")
        )
        busy = _lock_endpoints({each.id for job in jobs for each in endpoints_of(job)}, worker)
        jobs = [job for job in jobs if _playable(job, busy)][:most]
        Job.objects.filter(id__in=[job.id for job in jobs]).update(
            state=Job.State.RUNNING,
            since=timezone.now(),
            status="",
            worker=worker,
            usd_a_run=0,
            attempt=F("attempt") + 1,
            lease_ends=_lease_end(),
        )
    for job in jobs:
        job.attempt += 1
    return jobs


def endpoints_of(job: Job) -> list[Endpoint]:
    return [*job.agent.team, *filter(None, [job.board.judge])]


def _lock_endpoints(ids: Collection[int], worker: str) -> set[int]:
    """Keep other claims off these endpoints, and return those that other workers are calling."""
    # A lock on the key would hold up every write that refers to the endpoint.
    endpoints = Endpoint.objects.select_for_update(no_key=True).filter(id__in=_with_twins(ids))
    list(endpoints.order_by("id").values("id"))
    running = Job.objects.filter(state=Job.State.RUNNING).exclude(worker=worker)
    rows = running.values_list(
        "agent__members__endpoint_id", *(f"{path}__judge" for path in _VERSIONS)
    )
    return _with_twins({id_ for row in rows for id_ in row if id_})


def _with_twins(ids: Collection[int]) -> set[int]:
    """Add the operator's endpoints that are the same server as one of these, at another price."""
    urls = Endpoint.objects.filter(id__in=ids, owner=None).values("url")
    near = Endpoint.objects.filter(owner=None, url__in=urls, member__isnull=False).distinct()
    servers = {each.server for each in near if each.id in ids}
    return {*ids, *(each.id for each in near if each.server in servers)}


def _playable(job: Job, busy: set[int]) -> bool:
    try:
        for endpoint in endpoints_of(job):
            from_environment(endpoint.key_env)
    except Refused:
        # The job is left to a process that has the key, while there is still time.
        if job.tournament.deadline >= timezone.now():
            return False
    return busy.isdisjoint(each.id for each in endpoints_of(job))


def _lease_end() -> object:
    # The database's clock, because workers' clocks may differ by more than a lease.
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)


def renew(worker: str, job_ids: Collection[int]) -> None:
    mine = Job.objects.filter(id__in=job_ids, worker=worker, state=Job.State.RUNNING)
    mine.update(lease_ends=_lease_end())


def open_runs(job: Job) -> QuerySet[Run]:
    return job.runs.filter(state=Run.State.OPEN)


def due_runs(job: Job) -> QuerySet[Run]:
    """Return the open runs that the job may play now."""
    limit = Q() if job.through_round is None else Q(round__lte=job.through_round)
    return open_runs(job).filter(limit)


@transaction.atomic
def release(job: Job, stall: Stall | None) -> str | None:
    """Give a job back. Returns its new state, or None if its lease was lost."""
    changes: dict[str, object] = {"state": Job.State.WAITING, "status": "", "detail": ""}
    held = Job.objects.filter(Lease(job.id, job.attempt).held)
    # Locked first, so that runs which are being added to the job are seen.
    if not held.select_for_update().exists():
        return None
    rescores = job.tournament.purpose == Purpose.RESCORING
    if not (job.tournament.rescoring.unscored() if rescores else due_runs(job)).exists():
        changes["state"] = Job.State.DONE if job.through_round is None else Job.State.RESTING
    elif stall:
        wait = min(FIRST_RETRY * 2 ** min(job.stalls, 10), LAST_RETRY)
        changes = {
            "state": Job.State.STALLED,
            "status": stall.status[:300],
            "detail": stall.detail,
            "our_fault": stall.our_fault,
            "waits_for_rival": stall.waits_for_rival,
            "stalls": job.stalls + 1,
            "retry_at": None if stall.needs_owner else timezone.now() + wait,
        }
    held.update(
        since=timezone.now(), worker="", lease_ends=None, first_tries=job.first_tries, **changes
    )
    known = job.stalls and not job.our_fault  # the stall before was the owner's too
    news = stall and not stall.our_fault and (stall.needs_owner or not known)
    if stall and news and changes["state"] == Job.State.STALLED:
        notices.stalled(job, stall.detail or stall.status)
    # One that keeps stalling is logged the 1st, 2nd, 4th and 8th time, and so on.
    count = job.stalls + 1
    notable = stall and not stall.waits_for_rival and (stall.needs_owner or count.bit_count() == 1)
    if stall and notable and changes["state"] == Job.State.STALLED:
        again = f", {count} times now" if count > 1 else ""
        note(job.tournament, f"{job.agent} stalled in {job.tournament}{again}. {stall.status}")
    return str(changes["state"])


def note(tournament: Tournament, text: str, actor: User | None = None) -> None:
    """Log what befell a tournament, if it is of a kind that admins look after."""
    if tournament.purpose in (Purpose.RATED, Purpose.RESCORING):
        tournament.events.create(actor=actor, text=text)


def release_all(worker: str) -> None:
    _requeue(Job.objects.filter(state=Job.State.RUNNING, worker=worker))


def expire_leases(spared: Collection[int]) -> None:
    ended = Job.objects.filter(state=Job.State.RUNNING, lease_ends__lt=Now()).exclude(id__in=spared)
    if ended.exists() and not postgres.database_just_started():
        with transaction.atomic():
            # A locked one is being renewed, or its holder is about to be evicted.
            ids = list(ended.select_for_update(skip_locked=True).values_list("id", flat=True))
            _requeue(Job.objects.filter(id__in=ids))


def _requeue(jobs: QuerySet[Job]) -> int:
    cleared = {"status": "", "worker": "", "lease_ends": None, "retry_at": None}
    return jobs.update(state=Job.State.WAITING, since=timezone.now(), **cleared)


def wake(jobs: QuerySet[Job]) -> int:
    """Put the stalled ones among these jobs back in the queue, with the rivals that wait.

    Rivals play in step, so woken one at a time each would stall on the other after a task or two.
    """
    stalled = jobs.filter(state=Job.State.STALLED)
    tournament_ids = set(stalled.values_list("tournament_id", flat=True))
    if count := _requeue(stalled):
        rivals = Job.objects.filter(tournament__in=tournament_ids, waits_for_rival=True)
        _requeue(rivals.filter(state=Job.State.STALLED))
        woken.send(Job)
    return count
