"""What a board's pages say about its detector, above the results."""

from typing import Any

from django import template

from leaderboard.analysis.detectors import judges_own
from matches.models import Board, Score
from matches.referee.task_result import UNMARKED
from tournaments.scheduling import rescoring
from tournaments.scheduling.progress import progress_of

register = template.Library()


@register.inclusion_tag("leaderboard/parts/detector_notices.html", takes_context=True)
def detector_notices(context: template.Context, board: Board) -> dict[str, Any]:
    moving = rescoring.moving(board)
    unmarked = Score.objects.filter(version=board.ranked_by_id, valid=False, reason=UNMARKED)
    return {
        "board": board,
        "user": context.get("user"),
        "moving": moving,
        "now": moving and progress_of(moving),
        "own": judges_own(board),
        "unmarked": board.judge and unmarked.filter(answer__run__rated=True).count(),
    }
