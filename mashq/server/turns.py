"""Lets a fixed number of requests work at once, each on a database connection that it is lent.

The server has more threads than that, because a download keeps its thread for as long as its client
takes. It needs a turn only while it makes its next piece.
"""

import time
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from threading import Lock, Semaphore
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, close_old_connections, connections
from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse

from mashq.server.process import PAUSED

T = TypeVar("T")

SENT_AT_ONCE = 2**17
PAUSE_SECONDS = 0.5


class Turns:
    """Wraps a Django WSGI application."""

    def __init__(self, application: Callable[..., HttpResponseBase], at_once: int) -> None:
        self._application = application
        self._making, self._paused = Lock(), Semaphore(PAUSED)
        # This queue is a semaphore, which makes a crowd wait at half the cost of Python's own.
        self._free: SimpleQueue[None] = SimpleQueue()
        # The last one back goes out first, so a quiet site opens few.
        self._idle = [connections.create_connection(DEFAULT_DB_ALIAS) for _ in range(at_once)]
        for connection in self._idle:
            connection.inc_thread_sharing()
            self._free.put(None)

    def __call__(self, environ: dict[str, Any], start_response: object) -> HttpResponseBase:
        response = self._in_turn(self._application, environ, start_response)
        # A client that asks again as soon as it is refused would keep the interpreter to itself.
        if response.status_code == 429 and self._paused.acquire(blocking=False):
            time.sleep(PAUSE_SECONDS)
            self._paused.release()
        if isinstance(response, StreamingHttpResponse) and not isinstance(response, FileResponse):
            response.streaming_content = self._pieces(iter(response))
        return response

    def _pieces(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        """Downloads make one piece at a time between them, or they would take every turn."""
        while True:
            with self._making:
                piece = self._in_turn(_next_piece, pieces)
            if piece is None:
                return
            # The server holds several of whatever it is given for a client that does not read.
            yield from (piece[at : at + SENT_AT_ONCE] for at in range(0, len(piece), SENT_AT_ONCE))

    def _in_turn(self, work: Callable[..., T], *arguments: object) -> T:
        self._free.get()
        connections[DEFAULT_DB_ALIAS] = connection = self._idle.pop()
        try:
            return work(*arguments)
        finally:
            del connections[DEFAULT_DB_ALIAS]
            self._idle.append(connection)
            self._free.put(None)


def _next_piece(pieces: Iterator[bytes]) -> bytes | None:
    close_old_connections()  # as at the start of a request
    return next(pieces, None)
