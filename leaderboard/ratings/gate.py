"""The rule by which an agent fails a gate, and how large a drop its sample could show."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from leaderboard.ratings.noise import MIN_TASKS
from leaderboard.ratings.paired import LEVEL, t_test
from matches.scoring import DRAW, Floats

POWER = 0.8
DRIFT = 1 / 3
"""The part of the slower agent's seconds that is forgiven, so it may take half as long again."""


def is_worse(q_gaps: Floats, slower: float, beta: float) -> bool:
    """Say whether the gaps on each task are below 0 beyond chance.

    `slower` is how much of the gap in P is the agent's further seconds. An endpoint's speed drifts
    for all of a run's tasks at once, which a test over tasks would take for a sure difference.
    """
    gaps = q_gaps + beta * min(max(slower, 0), DRIFT)
    return len(gaps) >= MIN_TASKS and bool(gaps.mean() < -DRAW) and t_test(gaps) < LEVEL


@dataclass(frozen=True, slots=True)
class Power:
    least_drop: float | None  # the smallest that fails the gate four times in five
    tasks_needed: int  # for the stated drop to do so


def power(q_gaps: Floats, drop: float, alpha: float) -> Power:
    """Work out from the spread of the gaps which drops in Q a sample of this size can show."""
    from scipy.special import stdtrit  # slow to import

    count = len(q_gaps)
    deviation = float(q_gaps.std(ddof=1)) if count > 1 else 0.0

    def least(tasks: int) -> float:
        by_spread = sum(stdtrit(tasks - 1, [1 - LEVEL / 2, POWER])) * deviation / math.sqrt(tasks)
        # However alike the answers are, a drop may come from a few bad ones that were not drawn.
        by_rarity = alpha * (1 - (1 - POWER) ** (1 / tasks))
        return max(float(by_spread), by_rarity)

    needed = MIN_TASKS + bisect_left(range(MIN_TASKS, 10**9), True, key=lambda n: least(n) <= drop)
    return Power(least(count) if count >= MIN_TASKS else None, needed)
