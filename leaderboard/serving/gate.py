"""Bounds how many of the server's threads one kind of request can hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Semaphore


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

    @contextmanager
    def place(self) -> Iterator[Semaphore]:
        """Yields the turn to wait for, or raises `Busy` at once."""
        if self._places.acquire(blocking=False):
            try:
                yield self._turns
            finally:
                self._places.release()
        elif self._overflow:
            with self._overflow.place() as turn:
                yield turn
        else:
            raise Busy
