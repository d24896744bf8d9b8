"""What ratings need to know about a board's runs and matches, whatever the weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from matches import scoring
from matches.scoring import Cost, Floats, Weights

Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]


class ArrayTable:
    """A dataclass whose fields are arrays of one length."""

    def take(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        names = vars(parts[0])
        return cls(**{name: np.concatenate([vars(p)[name] for p in parts]) for name in names})

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in vars(self).values())


@dataclass(frozen=True, eq=False)
class Runs(ArrayTable):
    """Finished runs, in no particular order."""

    id: Ints
    card: Ints  # the id of the scorecard that its scores were read from
    tournament: Ints  # 0 if it was played in none
    round: Ints
    agent: Ints
    tasks: Ints
    estimated: Bools
    forfeit: Bools
    partly_marked: Bools  # a judge gave one of its answers no marks
    sums: Floats  # (runs, 7), of the measures
    h_squares: Floats
    charged: Floats  # (runs, terms), the totals that P compares; NaN if the price is unknown
    traits: Floats  # (runs, 2, traits): each trait's sum and count, where it is known


@dataclass(frozen=True, eq=False)
class Pairs(ArrayTable):
    """Every two runs that met. The first has the lower agent id."""

    first: Ints  # a row of `Runs`
    second: Ints
    match: Ints  # shared within a round by the pairs of one match
    players: Ints
    p: Floats  # (pairs, 2), each side's P in that match
    spread: NDArray[np.float32]  # (pairs, 3): S_hh, S_hc and S_cc


@dataclass(frozen=True, eq=False)
class Results:
    runs: Runs
    pairs: Pairs
    seconds: Floats  # of every answer, run after run
    # (answers, 1 + terms): each answer's H less its run's mean, then each of its costs over its
    # run's mean, less 1. The first is NaN where a judge gave no marks.
    residuals: Floats
    cost: Cost  # what P is made of
    # The longer arrays of which some of the above are the beginnings, by name.
    _room: dict[str, np.ndarray] = field(default_factory=dict, init=False)

    @cached_property
    def h(self) -> Floats:
        """Each run's mean H."""
        return np.asarray(self.runs.sums[:, scoring.H] / self.runs.tasks)

    def shared_h(self, rows: Ints) -> Floats:
        """Return the mean H of (players, matches) rows, over the tasks that all have marked."""
        h, tasks = self.h[rows], self.runs.tasks
        partly = self.runs.partly_marked[rows].any(axis=0)
        for length in np.unique(tasks[rows[0, partly]]):
            alike = partly & (tasks[rows[0]] == length)
            places = (np.cumsum(tasks) - tasks)[rows[:, alike], None] + np.arange(length)
            by_task = self.residuals[places, 0] + h[:, alike, None]
            h[:, alike] = scoring.marked_mean(scoring.shared(by_task))
        return h

    @property
    def nbytes(self) -> int:
        return self.runs.nbytes + self.pairs.nbytes + self.seconds.nbytes + self.residuals.nbytes

    def gaps(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """The first side's H and P, less the second's."""
        if self.runs.partly_marked.any():
            own, rival = self.shared_h(np.stack([pairs.first, pairs.second]))
        else:
            own, rival = self.h[pairs.first], self.h[pairs.second]
        return own - rival, pairs.p[:, 0] - pairs.p[:, 1]

    def outcomes(self, pairs: Pairs, weights: Weights) -> Floats:
        """The first side's points in each pair: 1, ½ or 0."""
        forfeit = self.runs.forfeit
        h_gap, p_gap = self.gaps(pairs)
        return scoring.result(h_gap, p_gap, forfeit[pairs.first], forfeit[pairs.second], weights)

    def pairs_with(self, runs: Bools) -> Ints:
        """The rows of the pairs in which one of the marked runs plays."""
        return np.flatnonzero(runs.take(self.pairs.first) | runs.take(self.pairs.second))

    def of_rounds(self, round_ids: Ints) -> "Results":
        kept = np.isin(self.runs.round, round_ids)
        if kept.all():
            return self
        row, answers = np.cumsum(kept, dtype=np.int32) - 1, np.repeat(kept, self.runs.tasks)
        pairs = self.pairs.take(np.flatnonzero(kept[self.pairs.first]))
        pairs = replace(pairs, first=row[pairs.first], second=row[pairs.second])
        residuals = self.residuals.compress(answers, axis=0)
        return Results(self.runs.take(kept), pairs, self.seconds[answers], residuals, self.cost)

    def joined(self, later: "Results") -> "Results":
        """These results, followed by the `later` ones."""
        count, pairs = len(self.runs.id), later.pairs
        if not len(later.runs.id):
            return self
        moved = replace(pairs, first=pairs.first + count, second=pairs.second + count)
        runs = Runs.stack([self.runs, later.runs])
        return self._extended(runs, moved, later.seconds, later.residuals)

    def with_pairs(self, more: Pairs) -> "Results":
        """These results, with more pairs of their runs."""
        return self._extended(self.runs, more, self.seconds[:0], self.residuals[:0])

    def _extended(self, runs: Runs, pairs: Pairs, seconds: Floats, residuals: Floats) -> "Results":
        """Write the new rows after the old, which are copied only when they run out of room.

        The room is handed on, so no two results ever write into the same.
        """
        rooms = {}

        def longer(name: str, old: np.ndarray, new: np.ndarray) -> Any:
            size, room = len(old) + len(new), self._room.pop(name, None)
            if room is None or len(room) < size:  # memory that is never written costs nothing
                room = np.empty((size + size // 4, *old.shape[1:]), old.dtype)
                room[: len(old)] = old
            room[len(old) : size], rooms[name] = new, room
            return room[:size]

        columns = {k: longer(k, old, vars(pairs)[k]) for k, old in vars(self.pairs).items()}
        made = Results(
            runs,
            Pairs(**columns),
            longer("seconds", self.seconds, seconds),
            longer("residuals", self.residuals, residuals),
            self.cost,
        )
        made._room.update(rooms)
        return made
