"""Keeps blocking work off the event loop, where it would be counted in the agents' seconds."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from django.db import InterfaceError, OperationalError, connection

from tournaments.queue import postgres

T = TypeVar("T")
R = TypeVar("R")
log = logging.getLogger(__name__)


class Database:
    """Runs functions on the one thread that has the worker's connection."""

    def __init__(self) -> None:
        self.patient = True
        """Whether to outwait a database that is down or full. Paid replies are held meanwhile."""
        self._thread = ThreadPoolExecutor(1, "database")

    async def __call__(
        self, function: Callable[..., R], *args: object, again: Callable[..., R] | None = None
    ) -> R:
        """`again` takes the place of `function` after a failure."""
        loop = asyncio.get_running_loop()
        while True:
            try:
                return await loop.run_in_executor(self._thread, _connected, function, *args)
            except (OperationalError, InterfaceError) as error:
                if not self.patient:
                    raise
                log.warning("Waiting for the database: %s", error)
                self._thread.submit(_disconnect)
                function = again or function
                await asyncio.sleep(1)

    def close(self) -> None:
        self._thread.submit(_disconnect)
        self._thread.shutdown()


def _connected(function: Callable[..., R], *args: object) -> R:
    if connection.connection is None:
        postgres.mark_session()
    return function(*args)


def _disconnect() -> None:
    connection.close()


async def unattended(function: Callable[..., R], *args: object) -> R:
    """Run long work, such as a download, on a thread that does not keep the process alive."""
    future: Future[R] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function(*args))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


class Batcher(Generic[T, R]):
    """Gathers the items that arrive while `at_once` batches are being handled into the next.

    Batches begin at least `gap` seconds apart. Without that, a quick handler would be given its
    items in twos and threes, and most of its time would go on passing them between threads.
    """

    def __init__(
        self,
        handle: Callable[[list[T]], Awaitable[Sequence[R]]],
        most: int,
        at_once: int = 1,
        gap: float = 0.003,
    ) -> None:
        self._gap = gap
        self._next_batch = 0.0
        self._at_once = at_once
        self._handle = handle
        self.most = most
        self._waiting: deque[tuple[T, asyncio.Future[R]]] = deque()
        self._drains: set[asyncio.Task[None]] = set()

    def __call__(self, item: T) -> asyncio.Future[R]:
        future: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, future))
        if len(self._drains) < self._at_once:
            self._drains.add(asyncio.create_task(self._handle_all()))
        return future

    async def drained(self) -> None:
        if self._drains:
            await asyncio.wait(self._drains)

    def abandon(self) -> None:
        for drain in self._drains:
            drain.cancel()

    async def _handle_all(self) -> None:
        try:
            while self._waiting:
                if (early := self._next_batch - time.monotonic()) > 0:
                    await asyncio.sleep(early)
                self._next_batch = time.monotonic() + self._gap
                await self._handle_next()
        finally:
            self._drains.discard(asyncio.current_task())

    async def _handle_next(self) -> None:
        batch = [self._waiting.popleft() for _ in range(min(self.most, len(self._waiting)))]
        try:
            results = await self._handle([item for item, _ in batch])
            for (_, future), result in zip(batch, results, strict=True):
                if not future.done():
                    future.set_result(result)
        except Exception as error:
            for _, future in batch:
                if not future.done():
                    future.set_exception(error)
