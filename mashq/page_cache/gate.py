"""Bounds how many of the server's threads one kind of request can hold."""

import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Semaphore

REST = 3
"""In a flood, a turn is held idle for this many times as long as it worked."""
LONGEST_REST = 2


class Busy(Exception):
    """Every place is taken."""


class Gate:
    """Admits `places` requests, of which `turns` work at once.

    More at once would finish no sooner, and would keep the interpreter from cached requests.
    """

    def __init__(self, places: int, turns: int, overflow: "Gate | None" = None) -> None:
        self._places = Semaphore(places)
        self._turns = Semaphore(turns)
        self._overflow = overflow
        self._refused = -math.inf

    @contextmanager
    def place(self) -> Iterator[AbstractContextManager[None]]:
        """Yields the turn to wait for, or raises `Busy` at once."""
        if self._places.acquire(blocking=False):
            try:
                yield self._turn()
            finally:
                self._places.release()
        elif self._overflow:
            with self._overflow.place() as turn:
                yield turn
        else:
            self._refused = time.monotonic()
            raise Busy

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._turns:
            began = time.monotonic()
            yield
            if self._refused > began:  # a flood, which must leave CPU for everyone else
                time.sleep(min(REST * (time.monotonic() - began), LONGEST_REST))
