"""When a budget cannot pay for every run, the earliest runs get the money, so that rounds end."""

import asyncio
import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from tournaments.queue.limits import Elsewhere, Position
from tournaments.worker.connections import Slots

_EVERY_RUN: Position = (math.inf, 0)
_MARGIN = 1.1


class RunOrder:
    """Decides how far down one tournament's runs its dollars reach, whichever workers play them."""

    def __init__(self, dollars: Slots) -> None:
        self.claims: list[BudgetClaim] = []
        self.elsewhere = Elsewhere()
        self._dollars = dollars
        self._last: Position | None = None
        self._left_then = math.inf
        self._waiting: list[asyncio.Future[None]] = []

    def reaches(self, position: Position) -> bool:
        """Return whether a run may spend. The first always may, so the budget does get used."""
        if (left := self._dollars.size + self.elsewhere.dollars) == math.inf:
            return True
        if self._last is None or left * _MARGIN < self._left_then:
            self._last, self._left_then = self._last_affordable(left), left
        return position <= self._last

    async def changed(self) -> None:
        self._waiting.append(future := asyncio.get_running_loop().create_future())
        await future

    def note_end(self, position: Position) -> None:
        """Look further at once if the last affordable round is ending. A heartbeat does anyway."""
        if self._last and position[0] >= self._last[0]:
            self.reconsider()

    def reconsider(self) -> None:
        self._last = None
        while self._waiting:
            if not (future := self._waiting.pop()).done():
                future.set_result(None)

    def _last_affordable(self, left: float) -> Position:
        theirs = self.elsewhere.needs
        ours = sum(claim.per_run * len(claim.positions) for claim in self.claims)
        if (ours + sum(usd for _, usd in theirs)) * _MARGIN <= left:
            return _EVERY_RUN
        last = None
        for position, needed in heapq.merge(theirs, *(claim.needs() for claim in self.claims)):
            left -= needed * _MARGIN
            if last and left < 0:
                break
            last = position
        return last or _EVERY_RUN


class BudgetClaim:
    """What one job's unfinished runs are expected to cost."""

    def __init__(self, order: RunOrder) -> None:
        self.order = order
        self.positions: dict[int, Position] = {}
        self._calls_a_run = self._usd_a_call = 0.0
        self._calls = self._ended = 0
        self._usd = self._usd_of_ended = 0.0
        self._usd_by_run: defaultdict[int, float] = defaultdict(float)

    @contextmanager
    def staked(
        self, positions: dict[int, Position], calls_a_run: float, usd_a_call: float
    ) -> Iterator[None]:
        """Claim money for these runs, which are in order. An agent with no price claims none."""
        self.positions = positions if usd_a_call else {}
        self._calls_a_run, self._usd_a_call = calls_a_run, usd_a_call
        self.order.claims.append(self)
        self.order.reconsider()
        try:
            yield
        finally:
            self.order.claims.remove(self)
            self.order.reconsider()

    @property
    def per_run(self) -> float:
        """The likely cost of a run, by the job's calls so far and by the runs that it has ended."""
        usd_a_call = self._usd / self._calls if self._calls else self._usd_a_call
        return max(usd_a_call * self._calls_a_run, self._usd_of_ended / max(self._ended, 1))

    def needs(self) -> Iterator[tuple[Position, float]]:
        whole = self.per_run
        for run_id, position in self.positions.items():
            yield position, max(0.0, whole - self._usd_by_run.get(run_id, 0.0))

    def may_spend_on(self, run_id: int) -> bool:
        return run_id not in self.positions or self.order.reaches(self.positions[run_id])

    def charge(self, run_id: int, usd: float) -> None:
        self._usd_by_run[run_id] += usd
        self._usd += usd
        self._calls += 1
        if self._calls == 1:
            self.order.reconsider()

    def end(self, run_id: int) -> None:
        self._usd_of_ended += self._usd_by_run.pop(run_id, 0.0)
        self._ended += 1
        if position := self.positions.pop(run_id, None):
            self.order.note_end(position)
