"""Finds who leads over which range of β/α."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from matches.scoring import DRAW, Floats, Weights

GRID: Floats = np.concatenate([[0], np.logspace(-4, 1, 31)])


@dataclass(frozen=True, slots=True)
class Lead:
    """Who is ahead for β/α between `low` and `high`. Several agents there are level."""

    low: float
    high: float  # infinite for the last
    agent_ids: tuple[int, ...]


def at_ratio(ratio: float) -> Weights:
    return Weights(1, ratio) if ratio <= 1 else Weights(1 / ratio, 1)


def break_evens(h_gap: Floats, p_gap: Floats) -> Floats:
    """`scoring.break_even` for many pairs at once, leaving out those that have none."""
    flips = (h_gap * p_gap > 0) & (np.minimum(np.abs(h_gap), np.abs(p_gap)) > DRAW)
    return np.asarray(h_gap[flips] / p_gap[flips])


def leads(ratios: Floats, leaders: Callable[[Weights], tuple[int, ...]]) -> list[Lead]:
    """Bracket each change of `leaders` on the grid, then halve down to the break-even behind it.

    `ratios` are the break-evens of all the matches that bear on the lead.
    A lead that is lost and won back between two neighbouring points of the grid goes unseen.
    """
    cuts = np.sort(ratios)
    cuts = cuts[np.diff(cuts, prepend=0) > 1e-9 * cuts]  # closer ones differ only by rounding
    edges = np.concatenate([[0], cuts, [math.inf]])

    @cache
    def ahead(interval: int) -> tuple[int, ...]:
        low, high = edges[interval : interval + 2].tolist()
        return leaders(at_ratio((low + high) / 2 if high < math.inf else 2 * low + 1))

    marks = sorted({0, *np.searchsorted(cuts, GRID).tolist(), len(cuts)})
    starts, brackets = [0], list(pairwise(marks))[::-1]
    while brackets:
        low, high = brackets.pop()
        if ahead(low) == ahead(high):
            continue
        if high == low + 1:
            starts.append(high)
        else:
            brackets += [((low + high) // 2, high), (low, (low + high) // 2)]
    spans = pairwise([*starts, len(cuts) + 1])
    return [Lead(float(edges[start]), float(edges[end]), ahead(start)) for start, end in spans]
