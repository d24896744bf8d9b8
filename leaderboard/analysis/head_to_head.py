"""Each agent's record against each other."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.ratings.results import Ints
from leaderboard.standings import cache
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.snapshot import BoardSnapshot
from matches.models import Board
from matches.scoring import Weights


@dataclass(frozen=True, slots=True)
class MatchRecord:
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


Records = Callable[[Sequence[int], Sequence[int]], Ints]
"""Gives some agents' wins, draws and losses against others, as (rows, columns, 3)."""


def head_to_head(
    board: Board, query: StandingsQuery, row_ids: Sequence[int], column_ids: Sequence[int]
) -> Ints:
    """The `Records` of the whole board."""
    snapshot = cache.snapshot(board, query.cost)
    pairings, (losses, draws, wins) = snapshot.pairings, snapshot.pairings.tally(query.weights)
    # Agents that are not on the board fall into a spare row and column at the end.
    window = np.ix_(
        *([snapshot.index.get(id_, -1) for id_ in ids] for ids in (row_ids, column_ids))
    )
    squares = (pairings.square(*pair) for pair in ((wins, losses), (draws, draws), (losses, wins)))
    return np.stack([np.pad(square, (0, 1))[window] for square in squares], axis=-1).astype(int)


def records_in(
    snapshot: BoardSnapshot,
    rows: Ints,
    weights: Weights,
    row_ids: Sequence[int],
    column_ids: Sequence[int],
) -> Ints:
    """The `Records` that count only those `rows` of the board's pairs."""
    agent, rival, outcome = _sides(snapshot, rows, weights)
    down, across = _places(snapshot, row_ids), _places(snapshot, column_ids)
    shape = len(row_ids) + 1, len(column_ids) + 1, 3
    cells = np.ravel_multi_index((down[agent], across[rival], outcome), shape)
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)[:-1, :-1]


def totals_in(snapshot: BoardSnapshot, rows: Ints, weights: Weights) -> dict[int, MatchRecord]:
    """The whole record of each agent that plays in those `rows` of the board's pairs."""
    agent, _, outcome = _sides(snapshot, rows, weights)
    counts = np.bincount(3 * agent + outcome, minlength=3 * len(snapshot.index)).reshape(-1, 3)
    each = zip(snapshot.index, counts.tolist(), strict=True)
    return {agent_id: MatchRecord(*count) for agent_id, count in each if any(count)}


def _sides(snapshot: BoardSnapshot, rows: Ints, weights: Weights) -> tuple[Ints, Ints, Ints]:
    """Each pair from both its sides: agent, rival, and 0 for a win, 1 for a draw, 2 for a loss."""
    pairs = snapshot.results.pairs.take(rows)
    seats = snapshot.pairings.agent_of_run[np.stack([pairs.first, pairs.second])]
    points = (2 * snapshot.results.outcomes(pairs, weights)).astype(int)
    return seats.ravel(), seats[::-1].ravel(), np.concatenate([2 - points, points])


def _places(snapshot: BoardSnapshot, ids: Sequence[int]) -> Ints:
    """Each agent's place in `ids`. The others share one after the last."""
    place = {agent_id: n for n, agent_id in enumerate(ids)}
    return np.array([place.get(agent_id, len(ids)) for agent_id in snapshot.index], int)
