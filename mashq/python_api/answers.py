"""Lists the answers behind a board."""

from leaderboard.analysis.answers import ScoredAnswer, scored_answers
from leaderboard.analysis.detectors import with_scores
from leaderboard.standings import cache
from leaderboard.standings.lookup import agent_named, board_named
from mashq.python_api.results import Table
from mashq.python_api.session import workflow


@workflow
def answers(board: str, agent: str | None = None, *, scores: int | str = "") -> Table[ScoredAnswer]:
    """Return each answer that counts on a board, with its task, its score and its costs.

    Whoever can run this can read the database, so private tasks are included.

    Args:
        board: The board's name.
        agent: An agent's name, for its answers alone.
        scores: The id or name of a second detector whose scores the board holds.
    """
    found = with_scores(board_named(board), str(scores))
    only = {} if agent is None else {"run__agent": agent_named(cache.snapshot(found), agent)}
    return Table(scored_answers(found, **only))
