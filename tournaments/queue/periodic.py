"""What a process does every few seconds, each on a thread where nothing else can hold it up."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from tournaments import notices
from tournaments.queue import heartbeats, postgres

log = logging.getLogger(__name__)
SECONDS = 5
GOODBYE_SECONDS = 2

Chore = Callable[[], object]


def of_role(role: str) -> list[Chore]:
    """For a `worker`, a `scorer` or a `scheduler`."""
    beat = partial(heartbeats.beat, heartbeats.process_name(), role)
    if role != "worker":
        return [beat]
    return [beat, postgres.evict, *[notices.deliver] * settings.SENDS_MAIL]


@contextmanager
def repeating(chores: list[Chore]) -> Iterator[None]:
    ended = threading.Event()
    threads = [threading.Thread(target=_repeat, args=(c, ended), daemon=True) for c in chores]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        ended.set()
        for thread in threads:
            thread.join(GOODBYE_SECONDS)


def _repeat(chore: Chore, ended: threading.Event) -> None:
    while True:
        try:
            chore()
        except (OperationalError, InterfaceError) as error:
            log.warning("Waiting for the database: %s", error)
        except Exception:
            log.exception("A chore failed, and will be done again.")
        connection.close()
        if ended.wait(SECONDS):
            return
