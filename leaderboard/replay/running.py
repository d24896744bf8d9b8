"""Q-Scores part of the way through a match."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leaderboard.replay.timeline import TimelineStep
from matches import scoring
from matches.scoring import Cost, Floats


@dataclass(frozen=True, slots=True)
class Tally:
    """One entry for each run. H is the mean over the tasks answered, and NaN before the first."""

    answered: NDArray[np.int_]
    h: Floats
    p: Floats


def tally(measures: Floats, answered: NDArray[np.bool_], cost: Cost) -> Tally:
    """`measures` is (runs, tasks, 7). A task still in hand is charged only what it has cost."""
    so_far = measures[..., scoring.COST_COLUMNS[cost]]
    costs = np.where(answered[..., None], scoring.charged(measures, cost), so_far)
    counts = answered.sum(axis=1)
    marks = np.where(answered, scoring.shared(measures[..., scoring.H]), np.nan)
    h = np.where(np.isnan(marks).all(axis=1), np.nan, scoring.marked_mean(marks))
    return Tally(counts, h, scoring.cost_shares(costs.sum(axis=1)).sum(axis=1))


def tallies(
    steps: Sequence[TimelineStep], runs: int, wanted: Collection[int], cost: Cost
) -> dict[int, Tally]:
    """The tally after each wanted step, counting from 1."""
    tasks = 1 + max(step.position for step in steps)
    measures = np.zeros((runs, tasks, len(scoring.FIELDS)))
    answered = np.zeros((runs, tasks), dtype=bool)
    found = {}
    for number, step in enumerate(steps, 1):
        row = measures[step.side, step.position]
        if step.answer:
            row[scoring.H], row[scoring.VALID] = step.answer
            answered[step.side, step.position] = True
        elif any(step.costs):
            row[scoring.CALLS :] += step.costs
        if number in wanted:
            found[number] = tally(measures, answered, cost)
    return found
