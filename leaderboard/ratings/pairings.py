"""Sums over all the matches between each two agents, from which any weights are quickly rated."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from leaderboard.ratings.leaders import break_evens
from leaderboard.ratings.results import Bools, Ints, Results
from matches import scoring
from matches.scoring import Floats, Weights

# Pieces of this many numbers stay in the processor's cache through a chain of operations.
PIECE = 16_384


class Pairings:
    """Agents are numbered by their place in `agent_ids`, which is sorted."""

    def __init__(self, results: Results, agent_ids: Ints) -> None:
        self.results = results
        self.size = size = len(agent_ids)
        self.agent_of_run = np.searchsorted(agent_ids, results.runs.agent)
        cell = self.agent_of_run[results.pairs.first] * size
        cell += self.agent_of_run[results.pairs.second]
        used = np.bincount(cell, minlength=size * size) > 0
        self.first, self.second = np.divmod(np.flatnonzero(used), max(size, 1))
        self._cells = np.flatnonzero(used), self.second * size + self.first
        self.of_pair = (np.cumsum(used, dtype=np.int32) - 1)[cell]
        self.matches = self.total(None)
        self.met: Bools = self.square(1, 1) > 0

    def total(self, values: ArrayLike | None) -> Floats:
        """One sum for each pairing, of one value for each pair."""
        return np.bincount(self.of_pair, values, len(self.first)).astype(float)

    def square(self, forward: ArrayLike, backward: ArrayLike) -> Floats:
        """Lay out each pairing's two values in a square, at [first, second] and [second, first]."""
        cells = np.zeros(self.size * self.size)
        cells[self._cells[0]], cells[self._cells[1]] = forward, backward
        return cells.reshape(self.size, self.size)

    def tally(self, weights: Weights) -> Floats:
        """The first agent's losses, draws and wins in each pairing, as (pairings, 3)."""
        settled, slots, h_gap, p_gap = self._by_weights
        slots = slots.astype(np.intp)
        for begin in range(0, len(slots), PIECE):
            piece = slice(begin, begin + PIECE)
            outcomes = scoring.result(h_gap[piece], p_gap[piece], False, False, weights)
            slots[piece] += (2 * outcomes).astype(np.intp)
        return np.asarray(settled + np.bincount(slots, minlength=len(settled))).reshape(-1, 3)

    def break_evens(self, counted: Bools) -> Floats:
        """Every β/α at which a match of the `counted` pairings changes hands."""
        _, slots, h_gap, p_gap = self._by_weights
        wanted = counted[slots // 3]
        return break_evens(h_gap[wanted], p_gap[wanted])

    @cached_property
    def _by_weights(self) -> tuple[Floats, Ints, Floats, Floats]:
        """The tally of pairs that end alike at all weights; the slots and gaps of the others."""
        results, pairs = self.results, self.results.pairs
        by_quality = results.outcomes(pairs, Weights(1, 0))
        swings = by_quality != results.outcomes(pairs, Weights(0, 1))
        slots = 3 * self.of_pair
        settled = np.bincount(slots + (2 * by_quality).astype(int), ~swings, 3 * len(self.first))
        h_gap, p_gap = results.gaps(pairs)
        return settled.astype(float), slots[swings], h_gap[swings], p_gap[swings]

    def mean_p(self, met: Bools) -> Floats:
        """Each agent's mean P over its matches with those it `met`, or 0 if it has none."""
        pairs = self.results.pairs
        share = 1 / (pairs.players - 1)  # so that a match counts once, however many played

        def summed(forward: Floats | int, backward: Floats | int) -> Floats:
            square = self.square(self.total(share * forward), self.total(share * backward))
            return np.asarray((square * met).sum(axis=1))

        count = summed(1, 1)
        count[count == 0] = 1
        return summed(*pairs.p.T) / count
