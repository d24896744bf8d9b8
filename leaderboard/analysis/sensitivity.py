"""How ratings, ranks and the lead change with the price of compute."""

from dataclasses import dataclass

import numpy as np

from leaderboard.ratings import elo
from leaderboard.ratings.bradley_terry import to_elo
from leaderboard.ratings.eligibility import Field
from leaderboard.ratings.leaders import GRID, Lead, at_ratio, break_evens, leads
from leaderboard.ratings.sweep import Sweep
from leaderboard.standings import cache
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.snapshot import BoardSnapshot
from matches.models import Board
from matches.scoring import Weights


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """One group's curves. The dictionaries go from agent id to one value for each ratio."""

    ratios: list[float]  # β/α: 0, then evenly spaced on a log scale
    elo: dict[int, list[float]]  # of every rated agent
    rank: dict[int, list[int]]  # of the ranked
    leads: list[Lead]  # from 0 to infinity; empty if nobody is ranked


def sensitivity(board: Board, query: StandingsQuery, group: int = 1) -> Sensitivity:
    """The group's curves, which are always by Elo and do not depend on the query's weights."""
    snapshot = cache.snapshot(board, query.cost)
    field = snapshot.field(query.unverified, query.retired)
    return snapshot.slow.get(("sensitivity", field, group), lambda: _sweep(snapshot, field, group))


def _sweep(snapshot: BoardSnapshot, field: Field, group: int) -> Sensitivity:
    pairings, ids = snapshot.pairings, np.array(list(snapshot.index), int)
    sweep, ratings = Sweep(pairings, field), np.empty((len(GRID), len(ids)))
    for step in sorted(range(len(GRID)), key=lambda n: -(n & -n)):  # 16, then 8 and 24, and so on
        ratings[step] = to_elo(elo.fit(field, sweep.points(at_ratio(GRID[step]))))
    ranks = np.array([field.ranks(rating) for rating in ratings])
    rated, ranked = (who & (field.group == group) for who in (field.rated, field.ranked))

    def leaders(weights: Weights) -> tuple[int, ...]:
        strength = elo.order(field, sweep.points(weights))[ranked]
        return tuple(ids[ranked][strength == strength.max()].tolist())

    swings = pairings.swings
    counted = (ranked[pairings.first] & ranked[pairings.second]).take(swings.pairing)
    ratios = break_evens(swings.h_gap * counted, swings.p_gap)
    return Sensitivity(
        GRID.tolist(),
        dict(zip(ids[rated].tolist(), ratings.T[rated].tolist(), strict=True)),
        dict(zip(ids[ranked].tolist(), ranks.T[ranked].tolist(), strict=True)),
        leads(ratios, leaders) if ranked.any() else [],
    )
