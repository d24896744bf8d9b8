"""A worker's connections to endpoints, shared by the jobs that call the same one."""

import asyncio
import heapq
import itertools
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from roster.calls import Target
from roster.local.hub import Progress
from roster.prices import Tariff
from roster.protocols.client import Caller
from tournaments.worker.threads import unattended


class Slots:
    """A semaphore that serves the earliest run first, so that matches finish along the way.

    It also counts dollars: a taker may weigh any amount, and one alone is always let in.
    """

    def __init__(self, size: float) -> None:
        self.size = size
        self._takers = 0
        self._taken = 0.0
        self._queue: list[tuple[int, int, float, asyncio.Future[None]]] = []
        self._tickets = itertools.count()

    async def take(self, run_id: int, weight: float = 1) -> None:
        if self._fits(weight) and not self._queue:
            self.take_now(weight)
            return
        granted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queue, (run_id, next(self._tickets), weight, granted))
        self._admit()
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():
                self.give_back(weight)
            raise

    def take_now(self, weight: float = 1) -> None:
        """Take one even if none is free."""
        self._takers += 1
        self._taken += weight

    def give_back(self, weight: float = 1) -> None:
        self._takers -= 1
        self._taken -= weight
        self._admit()

    def resize(self, size: float) -> None:
        self.size = size
        self._admit()

    def _fits(self, weight: float) -> bool:
        return not self._takers or self._taken + weight <= self.size

    def _admit(self) -> None:
        while self._queue and self._fits(self._queue[0][2]):
            *_, weight, granted = heapq.heappop(self._queue)
            if not granted.cancelled():
                self.take_now(weight)
                granted.set_result(None)


@dataclass(frozen=True, slots=True)
class EndpointConfig:
    """An endpoint as the database described it when its job began."""

    endpoint_id: int
    target: Target
    concurrency: int
    timeout: float
    tariff: Tariff
    server: Hashable
    """Endpoints with the same `server` share their slots."""


@dataclass(frozen=True, slots=True)
class Connection:
    config: EndpointConfig
    caller: Caller
    slots: Slots

    async def load(self, progress: Progress) -> None:
        """Load a local model, ahead of any call, whose seconds the loading would add to."""
        await self.slots.take(0)
        try:
            await unattended(self.caller.prepare, progress)
        finally:
            self.slots.give_back()


class ConnectionPool:
    def __init__(self) -> None:
        self._slots: dict[Hashable, Slots] = {None: Slots(1)}
        self._connections: dict[EndpointConfig, Connection] = {}
        self._users: Counter[EndpointConfig] = Counter()

    @asynccontextmanager
    async def connection(self, config: EndpointConfig) -> AsyncIterator[Connection]:
        if config not in self._connections:
            caller = await Caller(config.target, timeout=config.timeout).__aenter__()
            self._connections[config] = Connection(config, caller, self._slots_for(config))
        self._users[config] += 1
        try:
            yield self._connections[config]
        finally:
            self._users[config] -= 1
            if not self._users[config]:
                del self._users[config]
                await self._connections.pop(config).caller.__aexit__(None, None, None)

    def _slots_for(self, config: EndpointConfig) -> Slots:
        if config.target.protocol == "local":
            return self._slots[None]  # local models share one CPU
        slots = self._slots.setdefault(config.server, Slots(config.concurrency))
        slots.size = config.concurrency
        return slots
