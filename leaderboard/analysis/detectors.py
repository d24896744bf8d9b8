"""The detector versions whose scores a board holds, and how their rankings differ."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q

from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import Row, standings
from matches.models import Board, Run
from roster.errors import Refused
from roster.models import Member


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


@dataclass(frozen=True, slots=True)
class RankChange:
    """One agent under two detector versions. Both ranks are among the agents that both rank."""

    first: Row
    second: Row
    rank: int
    second_rank: int

    @property
    def gained(self) -> int:
        return self.rank - self.second_rank


def held_versions(board: Board) -> list[Any]:
    """Return the board's versions, the latest first, each with the `runs` and `agents` scored."""
    counts = {
        "runs": Count("scorecards", filter=Q(scorecards__run__rated=True)),
        "agents": Count(
            "scorecards__run__agent", filter=Q(scorecards__run__rated=True), distinct=True
        ),
    }
    return list(board.versions.select_related("judge").annotate(**counts).order_by("-id"))


def has_second_opinion(board: Board) -> bool:
    return board.versions.count() > 1


def moves(first: Sequence[Row], second: Sequence[Row]) -> list[RankChange]:
    """Compare two tables of one board, in the order of the first."""
    tables = [
        {row.agent_id: row for row in rows if row.rank and row.group == 1}
        for rows in (first, second)
    ]
    both = [id_ for id_ in tables[0] if id_ in tables[1]]
    ranks = [sorted(table[id_].rank or 0 for id_ in both) for table in tables]
    found = []
    for id_ in both:
        a, b = (table[id_] for table in tables)
        places = bisect_left(ranks[0], a.rank or 0), bisect_left(ranks[1], b.rank or 0)
        found.append(RankChange(a, b, places[0] + 1, places[1] + 1))
    return found


def judges_own(board: Board) -> list[str]:
    """Name the board's agents that call the model which judges them."""
    if not board.judge:
        return []
    entered = Run.objects.filter(round__board=board, rated=True).values("agent")
    members = Member.objects.filter(agent__in=entered).order_by("agent__name")
    wanted = _model_name(board.judge.model)
    rows = members.values_list("agent__name", "endpoint__model")
    return list(dict.fromkeys(name for name, model in rows if _model_name(model) == wanted))


def _model_name(model: str) -> str:
    """Leave out a reseller's prefix and a release date, as in openai/gpt-4o-2024-08-06."""
    return re.sub(r"[-@](\d{4}-?\d\d-?\d\d|latest)$", "", model.rpartition("/")[2].lower())
