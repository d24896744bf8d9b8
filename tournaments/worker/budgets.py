"""Lets a call start only if its likely cost fits in every budget, beside the calls in flight."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from roster.calls import Prompt, Usage
from roster.prices import TYPICAL_CALL, Tariff
from tournaments.queue.limits import Elsewhere, Limit
from tournaments.worker.connections import EndpointConfig, Slots
from tournaments.worker.run_order import RunOrder

CHARACTERS_A_TOKEN = 3


class Budgets:
    """One worker's part of what is left of each tournament's budget and each agent's cap."""

    def __init__(self) -> None:
        self._left: defaultdict[Limit, Slots] = defaultdict(lambda: Slots(math.inf))
        self._dearest: defaultdict[tuple[int, Tariff], float] = defaultdict(float)
        self._orders: dict[int, RunOrder] = {}

    def update(self, left: Mapping[Limit, float], elsewhere: Mapping[int, Elsewhere]) -> None:
        for limit in {*self._left, *left}:
            self._left[limit].resize(left.get(limit, math.inf))
        for tournament_id in {*self._orders, *elsewhere}:
            order = self.run_order(tournament_id)
            order.elsewhere = elsewhere.get(tournament_id, Elsewhere())
            order.reconsider()

    def run_order(self, tournament_id: int) -> RunOrder:
        dollars = self._left["tournament", tournament_id]
        return self._orders.setdefault(tournament_id, RunOrder(dollars))

    def is_over_share(self, tournament_id: int, config: EndpointConfig, prompt: Prompt) -> bool:
        """Return whether one short reply, at its owner's stated price, costs over its share."""
        if config.target.trusted or not (price := config.tariff.stated):
            return False
        usage = Usage(_input_tokens(prompt), min(TYPICAL_CALL.output, prompt.token_limit))
        return price.dollars(usage) > self._left["share", tournament_id].size

    def likely_cost(self, config: EndpointConfig, prompt: Prompt) -> float:
        """Go by the endpoint's dearest call so far, and before its first by the most possible."""
        if dearest := self._dearest[config.endpoint_id, config.tariff]:
            return dearest
        price = config.tariff.now()
        return price.dollars(Usage(_input_tokens(prompt), prompt.token_limit)) if price else 0.0

    def left(self, limits: Sequence[Limit]) -> list[Slots]:
        return [self._left[limit] for limit in limits]

    def note_reply(self, config: EndpointConfig, usd: float) -> None:
        priced = config.endpoint_id, config.tariff
        self._dearest[priced] = max(usd, self._dearest[priced])

    def spend(self, limits: Sequence[Limit], usd: float) -> None:
        for limit in limits:
            self._left[limit].size -= usd


def _input_tokens(prompt: Prompt) -> int:
    return (len(prompt.system) + len(prompt.text)) // CHARACTERS_A_TOKEN
