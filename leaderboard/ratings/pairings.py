"""Sums over all the matches between each two agents, from which any weights are quickly rated."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from leaderboard.ratings.results import Bools, Ints, Results
from matches import scoring
from matches.scoring import Floats, Weights

# Pieces of this many numbers stay in the processor's cache through a chain of operations.
PIECE = 16_384
BY_QUALITY, BY_COST = Weights(1, 0), Weights(0, 1)


@dataclass(frozen=True)
class Sums:
    """What was added up for each pairing of a board, to be handed to its next state."""

    agent_ids: Ints
    first: Ints
    second: Ints
    values: dict[Hashable, Floats]  # each is (..., pairings)


@dataclass(frozen=True)
class Swings:
    """The pairs whose outcome depends on the weights. An outcome is 0, 1 or 2 half points."""

    pairing: Ints
    h_gap: Floats
    p_gap: Floats
    by_quality: Ints
    by_cost: Ints

    def outcomes(self, weights: Weights, rows: Ints | None = None) -> Ints:
        """The outcomes of all, or of those `rows`."""
        halves = np.empty(len(self.pairing if rows is None else rows), np.int8)
        for begin in range(0, len(halves), PIECE):
            piece = slice(begin, begin + PIECE)
            at = piece if rows is None else rows[piece]
            halves[piece] = 2 * scoring.result(
                self.h_gap[at], self.p_gap[at], False, False, weights
            )
        return halves


class Pairings:
    """Agents are numbered by their place in `agent_ids`, which is sorted.

    Given the sums of an `earlier` state, it adds up anew only the pairings of `changed` agents.
    Among its sums are the tallies at the `usual` weights.
    """

    def __init__(
        self,
        results: Results,
        agent_ids: Ints,
        earlier: Sums | None = None,
        changed: Collection[int] = (),
        usual: Collection[Weights] = (),
    ) -> None:
        self.results, self.agent_ids, self._usual = results, agent_ids, usual
        self.size = size = len(agent_ids)
        self.agent_of_run = np.searchsorted(agent_ids, results.runs.agent)
        self._earlier: dict[Hashable, Floats] = {}
        if earlier and 4 * len(changed) < size:
            cells = self._follow(earlier, list(changed))
        else:
            cells = np.flatnonzero(np.bincount(self._cell_of_pair(), minlength=size * size))
        self.first, self.second = np.divmod(cells, max(size, 1))
        self._cells: tuple[Ints, Ints] = cells, self.second * size + self.first
        self.sums = Sums(agent_ids, self.first, self.second, {})
        self.matches = self.summed("matches", lambda pairings: pairings.total(None))

    def _follow(self, earlier: Sums, changed: list[int]) -> Ints:
        """Note where each pairing's sums are to come from, and return the pairings' cells."""
        results, size = self.results, self.size
        rows = results.pairs_with(np.isin(results.runs.agent, changed))
        self._changed = Pairings(replace(results, pairs=results.pairs.take(rows)), self.agent_ids)
        same = ~np.isin(earlier.agent_ids, changed)
        kept = np.flatnonzero(same[earlier.first] & same[earlier.second])
        place = np.searchsorted(self.agent_ids, earlier.agent_ids)
        source = np.full(size * size, -1)
        source[place[earlier.first[kept]] * size + place[earlier.second[kept]]] = kept
        source[self._changed._cells[0]] = 0
        cells = np.flatnonzero(source >= 0)
        self._sources, self._anew = source[cells], cells.searchsorted(self._changed._cells[0])
        if len(kept):
            self._earlier = earlier.values.copy()
        return cells

    def summed(self, key: Hashable, add_up: Callable[["Pairings"], Floats]) -> Floats:
        """What `add_up` makes of these pairings, as (..., pairings), remembered under `key`.

        It must find each pairing's values from that pairing's own pairs alone.
        """
        if (values := self.sums.values.get(key)) is None:
            if (values := self._earlier.pop(key, None)) is None:
                values = add_up(self)
            else:
                values = values.take(self._sources, axis=-1)
                values[..., self._anew] = add_up(self._changed)
            self.sums.values[key] = values
        return values

    def _cell_of_pair(self) -> Ints:
        agent, pairs = self.agent_of_run.astype(np.int32), self.results.pairs
        return np.asarray((agent * self.size).take(pairs.first) + agent.take(pairs.second))

    @cached_property
    def of_pair(self) -> Ints:
        """The pairing of each pair."""
        numbers = np.zeros(self.size * self.size, np.int32)
        numbers[self._cells[0]] = np.arange(len(self.first))
        return numbers.take(self._cell_of_pair())

    @cached_property
    def met(self) -> Bools:
        return self.square(1, 1) > 0

    def total(self, values: ArrayLike | None) -> Floats:
        """One sum for each pairing, of one value for each pair."""
        return np.bincount(self.of_pair, values, len(self.first)).astype(float)

    def square(self, forward: ArrayLike, backward: ArrayLike) -> Floats:
        """Lay out each pairing's two values in a square, at [first, second] and [second, first]."""
        cells = np.zeros(self.size * self.size)
        cells[self._cells[0]], cells[self._cells[1]] = forward, backward
        return cells.reshape(self.size, self.size)

    def tally(self, weights: Weights) -> Floats:
        """The first agent's losses, draws and wins in each pairing, as (3, pairings)."""
        if weights in self._usual:
            return self.summed(weights, partial(Pairings._tally, weights=weights))
        return self._tally(weights)

    def _tally(self, weights: Weights) -> Floats:
        settled, swings = self._by_weights
        return np.asarray(settled + self._counts(swings.pairing, swings.outcomes(weights)))

    def _counts(self, pairing: Ints, outcomes: Ints) -> Ints:
        count = len(self.first)
        slots = np.intp(count) * outcomes + pairing
        return np.bincount(slots, minlength=3 * count).reshape(3, count)

    @property
    def swings(self) -> Swings:
        return self._by_weights[1]

    @cached_property
    def _by_weights(self) -> tuple[Floats, Swings]:
        """The tally of the pairs that end alike at all weights, and the other pairs."""
        results, pairs = self.results, self.results.pairs
        ends = np.empty((2, len(pairs.first)), np.int8)
        gaps = np.empty(ends.shape)
        for begin in range(0, len(pairs.first), PIECE):
            piece = pairs.take(at := slice(begin, begin + PIECE))
            gaps[:, at] = results.gaps(piece)
            forfeits = results.runs.forfeit[piece.first], results.runs.forfeit[piece.second]
            for end, weights in zip(ends, (BY_QUALITY, BY_COST), strict=True):
                end[at] = 2 * scoring.result(gaps[0, at], gaps[1, at], *forfeits, weights)
        rows = np.flatnonzero(ends[0] != ends[1])
        columns: list[np.ndarray] = [self.of_pair, *gaps, *ends]
        swings = Swings(*(column.take(rows) for column in columns))
        everyone = self._counts(self.of_pair, ends[0])
        return (everyone - self._counts(swings.pairing, swings.by_quality)).astype(float), swings

    def mean_p(self, met: Bools) -> Floats:
        """Each agent's mean P over its matches with those it `met`, or 0 if it has none."""
        sums = self.summed("p", Pairings._penalties) * met.take(self._cells[0])
        count, total = self.by_agent(sums[0], sums[0]), self.by_agent(sums[1], sums[2])
        return np.asarray(total / np.where(count > 0, count, 1))

    def by_agent(self, forward: Floats, backward: Floats) -> Floats:
        """Add up each pairing's two values for its first agent and its second."""
        as_first = np.bincount(self.first, forward, self.size)
        return np.asarray(as_first + np.bincount(self.second, backward, self.size))

    def _penalties(self) -> Floats:
        """Each pairing's matches, and each side's total P in them."""
        pairs = self.results.pairs
        share = 1 / (pairs.players - 1)  # so that a match counts once, however many played
        return np.stack([self.total(share * value) for value in (1, *pairs.p.T)])
