"""What a process does every few seconds, each on a thread where nothing else can hold it up."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from tournaments.models import Heartbeat
from tournaments.queue import postgres
from tournaments.site import notices

log = logging.getLogger(__name__)
SECONDS = 5
GOODBYE_SECONDS = 2
FORGOTTEN_AFTER = timedelta(days=1)

Duty = Callable[[], object]


@contextmanager
def on_duty(role: str) -> Iterator[None]:
    """Do the duties of a `worker`, a `scorer` or a `scheduler`, and be listed as one meanwhile."""
    name = process_name()
    duties: list[Duty] = [partial(_beat, name, role)]
    if role == "worker":
        duties += [postgres.evict, *[notices.deliver] * settings.SENDS_MAIL]
    try:
        with repeating(duties):
            yield
    finally:
        with suppress(OperationalError, InterfaceError):
            Heartbeat.objects.filter(name=name).delete()


@contextmanager
def repeating(duties: list[Duty]) -> Iterator[None]:
    ended = threading.Event()
    threads = [threading.Thread(target=_repeat, args=(c, ended), daemon=True) for c in duties]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        ended.set()
        for thread in threads:
            thread.join(GOODBYE_SECONDS)


def _repeat(duty: Duty, ended: threading.Event) -> None:
    while True:
        try:
            duty()
        except (OperationalError, InterfaceError) as error:
            log.warning("Waiting for the database: %s", error)
        except Exception:
            log.exception("A periodic duty failed, and will be done again.")
        connection.close()
        if ended.wait(SECONDS):
            return


def process_name() -> str:
    return f"{socket.gethostname()[:60]}:{os.getpid()}"


def _beat(name: str, role: str) -> None:
    now = timezone.now()
    if not Heartbeat.objects.filter(name=name).update(seen=now, role=role):
        Heartbeat.objects.filter(seen__lt=now - FORGOTTEN_AFTER).delete()
        Heartbeat.objects.get_or_create(name=name, defaults={"role": role, "seen": now})
