"""Dollars: a task's allowance, and the most that a call can take from it."""

import math

from roster.calls import Prompt, Usage
from roster.prices import Price

MOST_LOOSENING = 2
CHAT_TOKENS = 64
"""For the markup and default system message that a server puts round a prompt."""


def allowance(budget: float, tasks: int, done: int, spent: float) -> float:
    """An equal share of what is left of the round's money, but at most twice the budget."""
    return max(0.0, min((budget * tasks - spent) / (tasks - done), MOST_LOOSENING * budget))


def worst_case(prompt: Prompt, price: Price | None) -> float:
    """No token is shorter than a byte, and no reply longer than `max_tokens`."""
    if price is None:
        return math.inf
    read = len((prompt.system + prompt.text).encode(errors="replace")) + CHAT_TOKENS
    uses = (Usage(read, prompt.max_tokens), Usage(read, prompt.max_tokens, cache_write=read))
    return max(map(price.dollars, uses))
