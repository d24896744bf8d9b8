"""What ratings need to know about a board's runs and matches, whatever the weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from matches import scoring
from matches.scoring import Floats, Weights

Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]


class Table:
    """A dataclass whose fields are arrays of one length."""

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        names = vars(parts[0])
        return cls(**{name: np.concatenate([vars(p)[name] for p in parts]) for name in names})

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in vars(self).values())


@dataclass(frozen=True, eq=False)
class Runs(Table):
    """Finished runs. Within a round they are in order of agent."""

    id: Ints
    round: Ints
    agent: Ints
    tasks: Ints
    estimated: Bools
    forfeit: Bools
    sums: Floats  # (runs, 7), of the measures
    h_squares: Floats


@dataclass(frozen=True, eq=False)
class Pairs(Table):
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

    @cached_property
    def h(self) -> Floats:
        """Each run's mean H."""
        return np.asarray(self.runs.sums[:, scoring.H] / self.runs.tasks)

    @property
    def nbytes(self) -> int:
        return self.runs.nbytes + self.pairs.nbytes + self.seconds.nbytes

    def gaps(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """The first side's H and P, less the second's."""
        return self.h[pairs.first] - self.h[pairs.second], pairs.p[:, 0] - pairs.p[:, 1]

    def forfeited(self, pairs: Pairs) -> Bools:
        return self.runs.forfeit[pairs.first] | self.runs.forfeit[pairs.second]

    def outcomes(self, pairs: Pairs, weights: Weights) -> Floats:
        """The first side's points in each pair: 1, ½ or 0."""
        forfeit = self.runs.forfeit
        h_gap, p_gap = self.gaps(pairs)
        return scoring.result(h_gap, p_gap, forfeit[pairs.first], forfeit[pairs.second], weights)

    def updated(self, kept_rounds: Ints, fresh: "Results") -> "Results":
        """These results for `kept_rounds`, followed by `fresh` ones for other rounds."""
        kept = np.isin(self.runs.round, kept_rounds)
        new_row = np.cumsum(kept, dtype=np.int32) - 1
        old = kept[self.pairs.first]
        columns = {}
        for name, column in vars(self.pairs).items():
            head, tail = np.compress(old, column, axis=0), vars(fresh.pairs)[name]
            if name in ("first", "second"):
                head, tail = new_row[head], tail + int(kept.sum())
            columns[name] = np.concatenate([head, tail])
        return Results(
            Runs.stack([self.runs.take(kept), fresh.runs]),
            Pairs(**columns),
            np.concatenate([self.seconds[np.repeat(kept, self.runs.tasks)], fresh.seconds]),
        )
