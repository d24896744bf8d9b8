"""Each agent's points at many values of β/α, with little more work than a few would take."""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from leaderboard.ratings import elo
from leaderboard.ratings.eligibility import Field
from leaderboard.ratings.pairings import BY_QUALITY, Pairings
from leaderboard.ratings.results import Ints
from matches.scoring import Floats, Weights


class _Span(NamedTuple):
    """The points at one ratio, and the swings whose outcome is another by the next ratio."""

    points: Floats
    rows: Ints
    here: Ints
    there: Ints


class Sweep:
    """A match's outcome moves one way as β/α rises.

    So between two ratios that were asked for, only the matches that end differently at the two
    are looked at. Asking for the middle of a range before its parts keeps those few.
    """

    def __init__(self, pairings: Pairings, field: Field) -> None:
        self._pairings, self._swings = pairings, pairings.swings
        first, second, weight = pairings.first, pairings.second, field.schedule.weight
        self._worth = np.stack([weight[first, second], -weight[second, first]]) / pairings.matches
        rows, ends = np.arange(len(self._swings.pairing)), self._swings
        start = elo.points_at(pairings, field, BY_QUALITY)
        self._ratios = [0.0, math.inf]
        self._spans = [_Span(start, rows, ends.by_quality, ends.by_cost)]

    def points(self, weights: Weights) -> Floats:
        """What `elo.points_at` gives, for an α above 0."""
        ratio = weights.beta / weights.alpha
        place = bisect_left(self._ratios, ratio)
        if self._ratios[place] != ratio:
            self._ratios.insert(place, ratio)
            self._spans[place - 1 : place] = self._split(self._spans[place - 1], weights)
        return self._spans[place].points

    def _split(self, span: _Span, weights: Weights) -> tuple[_Span, _Span]:
        now = self._swings.outcomes(weights, span.rows)
        low, high = np.flatnonzero(now != span.here), np.flatnonzero(now != span.there)
        before = _Span(span.points, span.rows.take(low), span.here.take(low), now.take(low))
        points = span.points + self._gains(before)
        return before, _Span(points, span.rows.take(high), now.take(high), span.there.take(high))

    def _gains(self, span: _Span) -> Floats:
        pairings, pairing = self._pairings, self._swings.pairing.take(span.rows).astype(np.intp)
        change = (span.there - span.here) / 2
        first, second = (
            np.bincount(side.take(pairing), worth.take(pairing) * change, pairings.size)
            for side, worth in zip((pairings.first, pairings.second), self._worth, strict=True)
        )
        return np.asarray(first + second)
