"""Each agent's record against each other."""

from collections.abc import Sequence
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


def head_to_head(
    board: Board, query: StandingsQuery, row_ids: Sequence[int], column_ids: Sequence[int]
) -> list[list[MatchRecord | None]]:
    """The record of each row's agent against each column's, or None if they have not met."""
    snapshot = cache.snapshot(board, query.cost)
    rows = snapshot.pairs_between(row_ids, column_ids)
    return records_in(snapshot, rows, query.weights, row_ids, column_ids)


def records_in(
    snapshot: BoardSnapshot,
    rows: Ints,
    weights: Weights,
    row_ids: Sequence[int],
    column_ids: Sequence[int],
) -> list[list[MatchRecord | None]]:
    """The records that `head_to_head` gives, counting only those `rows` of the board's pairs."""
    agent, rival, outcome = _sides(snapshot, rows, weights)
    down, across = _places(snapshot, row_ids), _places(snapshot, column_ids)
    # Agents outside the window fall into a spare row and column at the end.
    counts = np.zeros((len(row_ids) + 1, len(column_ids) + 1, 3), int)
    np.add.at(counts, (down[agent], across[rival], outcome), 1)
    return [[MatchRecord(*c) if any(c) else None for c in row] for row in counts[:-1, :-1].tolist()]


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
    place = {agent_id: n for n, agent_id in enumerate(ids)}
    return np.array([place.get(agent_id, -1) for agent_id in snapshot.index], int)
