"""What a board's pages say about its detector, above the results."""

from typing import Any

from django import template

from leaderboard.analysis.detectors import judges_own
from matches.models import Board
from tournaments.scheduling import rescoring
from tournaments.scheduling.progress import progress_of

register = template.Library()


@register.inclusion_tag("leaderboard/parts/detector_notices.html", takes_context=True)
def detector_notices(context: template.Context, board: Board) -> dict[str, Any]:
    moving = rescoring.moving(board)
    return {
        "board": board,
        "user": context.get("user"),
        "moving": moving,
        "now": moving and progress_of(moving),
        "own": judges_own(board),
        "unmarked": board.judge and board.version.skipped.filter(withdrawn=False).count(),
    }
