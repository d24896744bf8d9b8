"""An endpoint whose answers depend only on the request, and that can keep calls waiting."""

import asyncio
import math
from collections import Counter

from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import number_in, summary
from tests.support.processes import eventually

CONCURRENCY = 3
IN_FLIGHT = 3 * CONCURRENCY
"""The most calls that the field can have in flight."""


class Gate(MockEndpoint):
    def __init__(self):
        super().__init__(self._respond)
        self.quota = math.inf
        """How many calls each model answers. Later ones wait until it is raised."""
        self.answered = Counter()
        self.waiting = Counter()
        self.most_waiting = Counter()

    def field(self):
        """Four agents on three endpoints."""
        shared = {"url": self.url, "concurrency": CONCURRENCY}
        priced = {"input_price": 1, "output_price": 2}
        return [
            {"name": "plain", "model": "shared", **shared},
            {"name": "twin", "model": "shared", **shared},
            {"name": "sloppy", **shared, **priced},
            {"name": "best", "strategy": "best-of-n", "options": {"n": 2}, **shared},
        ]

    def wait_until_full(self):
        """Then every reply so far is saved, since a call keeps its slot until it is."""
        eventually(self.full)

    def full(self):
        spent = all(self.answered[model] >= self.quota for model in ("shared", "sloppy", "best"))
        return spent and sum(self.waiting.copy().values()) == IN_FLIGHT

    def stir(self):
        """Answer a few more, and return at once, while they are being saved and scored."""
        before = len(self.requests)
        self.quota += 2 * CONCURRENCY
        eventually(lambda: len(self.requests) > before)

    def open(self):
        self.quota = math.inf

    async def _respond(self, body):
        model = body["model"]
        self.waiting[model] += 1
        self.most_waiting[model] = max(self.most_waiting[model], self.waiting[model])
        try:
            await asyncio.sleep(0.01)
            while self.answered[model] >= self.quota:
                await asyncio.sleep(0.01)
        finally:
            self.waiting[model] -= 1
        self.answered[model] += 1
        return summary(number_in(body) or 0, model == "sloppy" or body.get("seed", 0) % 2 == 1)
