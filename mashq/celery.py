"""The Celery app: `celery -A mashq worker` and `celery -A mashq beat`."""

import atexit
import logging
import os
import ssl
from contextlib import ExitStack
from typing import Any

from celery import Celery, signals
from django.conf import settings

from roster.local import cpu

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "mashq.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # they would import every page
if not settings.REDIS_URL:
    raise SystemExit("Celery needs REDIS_URL. Without it, `mashq up` runs everything.")

SWEEP_SECONDS = 2

app = Celery("mashq")
app.set_default()
app.conf.update(
    broker_url=settings.REDIS_URL,
    # A page that wakes the workers must not wait for a Redis that is down. Workers outwait it.
    broker_transport_options={"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 2},
    # Left to itself, Celery would accept any certificate.
    broker_use_ssl=settings.REDIS_URL.startswith("rediss:")
    and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
    broker_connection_max_retries=None,
    task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
    accept_content=["json"],
    task_ignore_result=True,
    task_default_queue="play",
    task_queues={"play": {}, "score": {"routing_key": "score"}},
    task_routes={"tournaments.worker.celery_tasks.score": {"queue": "score"}},
    # One thread runs the loop that plays all of a process's jobs, and the others hand it more.
    worker_pool="threads",
    worker_concurrency=8,
    worker_enable_remote_control=False,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        "sweep": {"task": "tournaments.worker.celery_tasks.sweep", "schedule": SWEEP_SECONDS}
    },
)

_duties = ExitStack()


def _on_setup_logging(**_: Any) -> None:
    """That a receiver exists stops Celery from replacing Django's logging."""


def _on_worker_init(sender: Any, **_: Any) -> None:
    logging.captureWarnings(True)
    plays = "play" in app.amqp.queues.consume_from
    threads = "thread" in str(sender.pool_cls)
    if not threads or (plays and sender.concurrency < 2):
        raise SystemExit("A worker needs --pool threads, and to play, --concurrency 2 or more.")
    if not plays:
        # It scores one batch at a time, and those that it held would wait while others are idle.
        sender.concurrency = sender.prefetch_multiplier = 1
        # Scorers in containers cannot see each other, and would all fight for every core.
        cpu.share_machine()
    _report_as("worker" if plays else "scorer")


def _on_beat_init(**_: Any) -> None:
    _report_as("scheduler")


def _report_as(role: str) -> None:
    from mashq import database
    from roster.errors import Refused
    from tournaments.queue import periodic

    try:
        database.prepare()
    except Refused as error:
        # Celery logs an ordinary exception from a signal, and goes on.
        raise SystemExit(str(error)) from None
    _duties.enter_context(periodic.on_duty(role))
    atexit.register(_duties.close)


def _on_shutting_down(**_: Any) -> None:
    """A warm shutdown waits for running tasks, which would play on for hours."""
    from tournaments.worker.celery_tasks import stopping

    stopping.set()


signals.setup_logging.connect(_on_setup_logging)
signals.worker_init.connect(_on_worker_init)
signals.beat_init.connect(_on_beat_init)
signals.worker_shutting_down.connect(_on_shutting_down)
