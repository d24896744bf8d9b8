"""Q-Scores part of the way through a match."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leaderboard.replay.timeline import Beat
from matches import scoring
from matches.scoring import Floats


@dataclass(frozen=True, slots=True)
class Tally:
    """One entry for each run. H is the mean over the tasks answered, and NaN before the first."""

    answered: NDArray[np.int_]
    h: Floats
    p: Floats


def tally(measures: Floats, answered: NDArray[np.bool_]) -> Tally:
    """`measures` is (runs, tasks, 7). A task still in hand is charged only what it has cost."""
    costs = np.where(answered[..., None], scoring.charged(measures), measures[..., scoring.COSTS])
    counts = answered.sum(axis=1)
    h = measures[..., scoring.H].sum(axis=1) / np.where(counts, counts, np.nan)
    return Tally(counts, h, scoring.cost_shares(costs.sum(axis=1)).sum(axis=1))


def tallies(beats: Sequence[Beat], runs: int, wanted: Collection[int]) -> dict[int, Tally]:
    """The tally after each wanted step, counting from 1."""
    tasks = 1 + max(beat.position for beat in beats)
    measures = np.zeros((runs, tasks, len(scoring.FIELDS)))
    answered = np.zeros((runs, tasks), dtype=bool)
    found = {}
    for number, beat in enumerate(beats, 1):
        row = measures[beat.side, beat.position]
        if beat.answer:
            row[scoring.H], row[scoring.VALID] = beat.answer
            answered[beat.side, beat.position] = True
        elif any(beat.costs):
            row[scoring.COSTS] += beat.costs
        if number in wanted:
            found[number] = tally(measures, answered)
    return found
