"""Lets a call start only if its likely cost fits in every budget, beside the calls in flight."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from roster.calls import Prompt, Usage
from tournaments.queue.limits import Limit
from tournaments.worker.connections import EndpointConfig, Slots

CHARACTERS_A_TOKEN = 3


class Budgets:
    """One worker's part of what is left of each tournament's budget and each agent's cap."""

    def __init__(self) -> None:
        self._left: defaultdict[Limit, Slots] = defaultdict(lambda: Slots(math.inf))
        self._dearest: defaultdict[int, float] = defaultdict(float)

    def update(self, left: Mapping[Limit, float]) -> None:
        for limit in {*self._left, *left}:
            self._left[limit].resize(left.get(limit, math.inf))

    def likely_cost(self, config: EndpointConfig, prompt: Prompt) -> float:
        """Go by the endpoint's dearest call so far, and before its first by the most possible."""
        if dearest := self._dearest[config.endpoint_id]:
            return dearest
        sent = (len(prompt.system) + len(prompt.text)) // CHARACTERS_A_TOKEN
        price = config.tariff.now()
        return price.dollars(Usage(sent, prompt.token_limit)) if price else 0.0

    def left(self, limits: Sequence[Limit]) -> list[Slots]:
        return [self._left[limit] for limit in limits]

    def charge(self, limits: Sequence[Limit], config: EndpointConfig, usd: float | None) -> None:
        if usd:
            self._dearest[config.endpoint_id] = max(usd, self._dearest[config.endpoint_id])
            for limit in limits:
                self._left[limit].size -= usd
