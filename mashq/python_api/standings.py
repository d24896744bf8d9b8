"""Ranks a board at any weights."""

from leaderboard.analysis.detectors import with_scores
from leaderboard.standings import table
from leaderboard.standings.lookup import board_named
from leaderboard.standings.past import milestone
from leaderboard.standings.query import Prices, StandingsQuery, System
from mashq.python_api.results import Ranking
from mashq.python_api.session import workflow
from matches.models import Board
from matches.scoring import Cost


@workflow
def standings(
    board: str,
    alpha: float | str | None = None,
    beta: float | str | None = None,
    *,
    cost: Cost | None = None,
    system: System = "elo",
    prices: Prices | None = None,
    unverified: bool = False,
    retired: bool = False,
    scores: int | str = "",
    as_of: int | str | None = None,
) -> Ranking:
    """Return a board's rows, best first, ranked by Q = alpha·H − beta·P. No agent is called.

    Args:
        board: The board's name.
        alpha: The weight of factuality. Like `beta` and `cost`, it defaults to the board's.
        beta: The weight of cost.
        cost: What P is made of: "mashq" for calls, tokens, reviews and seconds, or "usd".
        system: The rating to rank by.
        prices: "today" gives the `usd` column at today's prices, and not at those paid.
        unverified: Whether to rank provisional agents too.
        retired: Whether to list retired agents and earlier versions too.
        scores: The id or name of a second detector whose scores the board holds.
        as_of: A finished tournament's id, for the standings at its end.
    """
    found = with_scores(board_named(board), str(scores))
    options = {"system": system, "prices": prices, "unverified": unverified, "retired": retired}
    query = query_of(found, alpha, beta, cost=cost, **options)
    past = None if as_of is None else milestone(found, str(as_of))
    return Ranking(table.standings(found, query, wait=None, as_of=past))


def query_of(board: Board, alpha: object, beta: object, **options: object) -> StandingsQuery:
    weights = {"alpha": alpha, "beta": beta}
    typed = {name: str(value) for name, value in weights.items() if value is not None}
    return StandingsQuery.from_params(board, typed | options)
