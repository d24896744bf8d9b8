"""Celery's tasks. A message only wakes a worker, so any may be lost, repeated or late."""

import logging
import threading

from celery import shared_task
from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver
from kombu.exceptions import OperationalError

from tournaments.models import Check, Tournament
from tournaments.queue import jobs, postgres, scheduler

log = logging.getLogger(__name__)
MOST_CALLS = 100
STALE_SECONDS = 60
stopping = threading.Event()
"""Set when the process is told to shut down."""
_sweeping = threading.Lock()


@shared_task(expires=STALE_SECONDS)
def sweep() -> None:
    """Move on what is due, and call a worker to everything that waits."""
    # One at a time, so that a sweep held up by a lock does not take every thread.
    if not _sweeping.acquire(timeout=1):
        return
    try:
        postgres.mark_session()
        scheduler.sweep()
        for job_id in jobs.waiting().values_list("id", flat=True)[:MOST_CALLS]:
            play.delay(job_id)
        if Check.objects.filter(state=Check.State.WAITING).exists():
            play.delay(None)
    finally:
        _sweeping.release()


@shared_task(expires=STALE_SECONDS)
def play(job_id: int | None) -> None:
    """Play a job, and test any connections that wait."""
    from tournaments.worker import celery_worker  # aiohttp and the detectors, which no page needs

    if celery_worker.take_job(job_id, stopping):
        _call_sweep()


@shared_task
def score(batch: object) -> None:
    from tournaments.worker import scoring_queue

    scoring_queue.serve(batch)


@receiver(jobs.woken)
@receiver(post_save, sender=Tournament)
@receiver(post_save, sender=Check)
def _wake_on_commit(**_: object) -> None:
    transaction.on_commit(_call_sweep)


def _call_sweep() -> None:
    try:
        sweep.delay()
    except OperationalError as error:
        log.warning("Could not wake the workers; the next sweep will: %s", error)
