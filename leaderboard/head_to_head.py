"""Each agent's record against each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard import cache
from leaderboard.standings import View
from matches.models import Board


@dataclass(frozen=True, slots=True)
class Record:
    wins: int
    draws: int
    losses: int

    @property
    def matches(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        """The share of the points, a draw being half a win."""
        return (self.wins + self.draws / 2) / self.matches


def head_to_head(
    board: Board, view: View, row_ids: Sequence[int], column_ids: Sequence[int]
) -> list[list[Record | None]]:
    """The record of each row's agent against each column's, or None if they have not met."""
    snapshot = cache.snapshot(board)
    losses, draws, wins = snapshot.pairings.tally(view.weights).T
    # An agent that is not on the board gets the empty row and column added at the end.
    window = np.ix_(*([snapshot.index.get(i, -1) for i in ids] for ids in (row_ids, column_ids)))
    sides = ((wins, losses), (draws, draws), (losses, wins))
    counts = np.stack([np.pad(snapshot.pairings.square(*s), (0, 1))[window] for s in sides], -1)
    return [[Record(*c) if any(c) else None for c in row] for row in counts.astype(int).tolist()]
