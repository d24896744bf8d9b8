"""The detector versions whose scores a board holds, and how their rankings differ."""

from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
from matches.models import Board
from roster.errors import Refused


def with_scores(board: Board, asked: str) -> Board:
    """Return the board as scored by the version with that id, or by the latest of that name."""
    if not asked:
        return board
    versions = list(board.versions.select_related("judge").order_by("-id"))
    for version in versions:
        if asked in (str(version.id), version.name):
            return board.scored_by(version)
    held = ", ".join(f"{version.id} ({version})" for version in versions)
    raise Refused(f"scores must be one of {held}, not {asked[:30]!r}")


def leaders(board: Board, count: int) -> list[int]:
    """Return the ids of the best-ranked agents, at the board's own weights."""
    if count < 2:
        raise Refused("A second opinion compares at least 2 leaders.")
    rows = standings(board, StandingsQuery(board.weights)).rows
    return [row.agent_id for row in rows if row.rank][:count]
