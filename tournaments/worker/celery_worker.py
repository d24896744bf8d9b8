"""A Celery worker's share of the play: one loop for all its jobs, until none is left."""

import threading
from collections import deque
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from tournaments.worker.loop import Worker
from tournaments.worker.scoring_queue import QueueScorer
from tournaments.worker.services import Services

OPEN_TO_ALL_AFTER = timedelta(seconds=2)

_calls: deque[int | None] = deque()
_loop_running = threading.Lock()


def take_job(job_id: int | None, stopping: threading.Event) -> bool:
    """Hand a job to this process's loop. If none is running, run it here, and then return True."""
    _calls.append(job_id)
    worked = False
    while _calls and not stopping.is_set() and _loop_running.acquire(blocking=False):
        try:
            _work(stopping)
            worked = True
        finally:
            _loop_running.release()
    return worked


def _work(stopping: threading.Event) -> None:
    worker = Worker(Services(QueueScorer), _wanted, takes_checks=True, stopping=stopping)
    worker.work(until=lambda _: worker.idle and not _calls)


def _wanted() -> Q:
    """Taking only the jobs it is called to spreads them over the workers.

    One that is still waiting later went to a worker that could not play it, or its call was lost.
    """
    called = [_calls.popleft() for _ in range(len(_calls))]
    return Q(id__in=called) | Q(since__lt=timezone.now() - OPEN_TO_ALL_AFTER)
