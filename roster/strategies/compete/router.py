"""The cost-aware router: which member takes a call, and what a task may spend."""

import math
import random
from collections.abc import Sequence

from roster.calls import Prompt, Usage
from roster.prices import TYPICAL_CALL, Price
from roster.strategies.compete.fitted import ArmRecord, Fitted
from roster.strategies.compete.options import TeamOptions

ANY_ROLE = "*"
PRIOR_H = {"easy": (0.85, 0.9), "medium": (0.65, 0.85), "hard": (0.4, 0.8)}
"""The H expected of the cheapest member and of the dearest. Those between are spaced evenly."""
PRIOR_DRAFTS = 4
CHEAPEST_ODDS = 100


class Router:
    """Routes the calls of one task. `thrift` scales λ, and is under 1 when there are savings."""

    def __init__(
        self,
        options: TeamOptions,
        prices: Sequence[Price | None],
        level: str,
        draws: random.Random,
        thrift: float,
    ) -> None:
        self._options = options
        self._costs = relative_costs(prices)
        self._level = level
        self._draws = draws
        self._weight = options.cost_weight * thrift

    def choose(self, role: str, members: Sequence[int]) -> tuple[int, str]:
        """Choose one of `members`, and give the reason."""
        if len(members) == 1:
            return members[0], "no other can take the call"
        if self._options.routing == "largest":
            return members[-1], "it is the largest"
        if self._options.routing == "random":
            odds = [1 / max(self._costs[m], 1 / CHEAPEST_ODDS) for m in members]
            return self._draws.choices(members, odds)[0], "drawn at random, the cheap more often"
        rewards = {m: self._sample(role, m) - self._weight * self._costs[m] for m in members}
        drawn = ", ".join(f"{reward:.2f} for member {m + 1}" for m, reward in rewards.items())
        return max(rewards, key=rewards.__getitem__), f"the rewards drawn were {drawn}"

    def _sample(self, role: str, member: int) -> float:
        low, high = PRIOR_H[self._level]
        prior = low + (high - low) * tier(member, len(self._costs))
        record = _record(self._options.knowledge, self._level, role, member)
        return self._draws.betavariate(
            PRIOR_DRAFTS * prior + record.good, PRIOR_DRAFTS * (1 - prior) + record.bad
        )


def arm(level: str, role: str, member: int) -> str:
    return f"{level}/{role}/{member}"


def tier(member: int, members: int) -> float:
    """Return a member's place in its team, from 0 for the cheapest to 1 for the dearest."""
    return member / max(members - 1, 1)


def relative_costs(prices: Sequence[Price | None]) -> list[float]:
    """Return each member's cost over the dearest's, or k / n for member k if a price is unknown."""
    known = [price.dollars(TYPICAL_CALL) for price in prices if price]
    if len(known) < len(prices):
        return [(member + 1) / len(prices) for member in range(len(prices))]
    return [cost / (max(known) or 1) for cost in known]


def _record(fitted: Fitted, level: str, role: str, member: int) -> ArmRecord:
    """Return a member's record in a role, or in all roles if training never met this one."""
    pooled = fitted.records.get(arm(level, ANY_ROLE, member), ArmRecord())
    return fitted.records.get(arm(level, role, member), pooled)


MOST_LOOSENING = 2
CHAT_TOKENS = 64
"""These tokens allow for the markup and system message that a server puts round a prompt."""


def allowance(budget: float, tasks: int, done: int, spent: float) -> float:
    """Give a task an equal share of the round's remaining money, up to twice the budget."""
    return max(0.0, min((budget * tasks - spent) / (tasks - done), MOST_LOOSENING * budget))


def worst_case(prompt: Prompt, price: Price | None) -> float:
    """Bound a call's dollars: no token is under a byte, and no reply is over `max_tokens`."""
    if price is None:
        return math.inf
    read = len((prompt.system + prompt.text).encode(errors="replace")) + CHAT_TOKENS
    uses = (Usage(read, prompt.token_limit), Usage(read, prompt.token_limit, cache_write=read))
    return max(map(price.dollars, uses))
