"""Lets the pages that most visitors wait for go before slower work in the same process.

Threads share one interpreter, so a page that is made beside other work takes several times as long.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

# Slower work waits no longer than this at a time, so it goes on however many pages are made.
LONGEST_WAIT = 0.3

_changed = Condition()
_first: list[None] = []


@contextmanager
def going_first() -> Iterator[None]:
    _first.append(None)
    try:
        yield
    finally:
        with _changed:
            _first.pop()
            _changed.notify_all()


def give_way() -> None:
    """Wait for whatever is going first, and give any other thread a turn."""
    with _changed:
        _changed.wait_for(lambda: not _first, LONGEST_WAIT)
    time.sleep(0)
