"""What a judge spends outside any tournament, and the budget that it keeps to."""

import asyncio
import math
from collections.abc import Awaitable, Callable

from roster.calls import Prompt, Reply
from roster.prices import Tariff

Ask = Callable[[Prompt], Awaitable[Reply]]


class OverBudget(Exception):
    """Another call would not fit in the budget."""


class JudgeSpend:
    """A call starts only if the dearest so far would fit beside those in flight."""

    def __init__(self, tariff: Tariff | None = None, budget: float | None = None) -> None:
        self.calls = self.tokens = self.unpriced = 0
        self.usd = 0.0
        self._tariff, self._budget = tariff, budget or math.inf
        self._dearest = 0.0
        self._in_flight = 0

    def metered(self, ask: Ask) -> Ask:
        """Wrap the calls of one event loop."""
        ended, in_turn = asyncio.Event(), asyncio.Lock()

        async def within_budget(prompt: Prompt) -> Reply:
            async with in_turn:  # so that the money goes to the first answers, without a gap
                while not self._fits():
                    if not self._in_flight:
                        raise OverBudget
                    ended.clear()
                    await ended.wait()
                self._in_flight += 1
            try:
                return self._charged(await ask(prompt))
            finally:
                self._in_flight -= 1
                ended.set()

        return within_budget

    def _fits(self) -> bool:
        if not self._dearest:  # under a budget, calls go one by one until their cost is known
            return not self._in_flight or self._budget == math.inf
        return self.usd + (self._in_flight + 1) * self._dearest <= self._budget

    def _charged(self, reply: Reply) -> Reply:
        usd = self._tariff.dollars(reply) if self._tariff else None
        self.calls += reply.calls
        self.tokens += reply.usage.total
        self.unpriced += usd is None
        self.usd += usd or 0
        self._dearest = max(self._dearest, usd or 0)
        return reply
