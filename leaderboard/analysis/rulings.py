"""A board's public log of rulings on scores."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from leaderboard.access import why_withheld
from matches.models import Board, Ruling


@dataclass(frozen=True, slots=True)
class LoggedRuling:
    at: datetime
    kind: str
    answer_id: int
    agent_id: int
    agent: str
    round: str
    before: float
    after: float
    disputed_by_owner: bool
    reason: str | None
    """It may quote the task, so it is None for those who may not read that."""


def rulings_of(board: Board) -> QuerySet[Ruling]:
    """Return the board's rulings, newest first."""
    run = "dispute__answer__run"
    found = Ruling.objects.filter(dispute__board=board)
    return found.select_related(f"{run}__agent", f"{run}__round__board__task_set").order_by("-id")


def has_rulings(board: Board) -> bool:
    return rulings_of(board).exists()


def logged(ruling: Ruling, *, admin: bool = False) -> LoggedRuling:
    dispute, run = ruling.dispute, ruling.dispute.answer.run
    return LoggedRuling(
        at=ruling.at,
        kind=ruling.kind,
        answer_id=dispute.answer_id,
        agent_id=run.agent_id,
        agent=str(run.agent),
        round=run.round.name,
        before=ruling.before,
        after=ruling.after,
        disputed_by_owner=dispute.by_id is not None,
        reason=None if why_withheld(run.round, admin=admin) else ruling.reason,
    )
