"""Making boards, and deciding whether one can still be played on."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from matches.detector_versions import DetectorSpec, detector_of, foreign_share, version_for
from matches.models import Board, Purpose, TaskSet
from matches.rounds import recount
from roster.errors import Refused
from roster.models import Endpoint


@transaction.atomic
def create_board(
    slug: str,
    task_set: TaskSet,
    detector: str = "default",
    judge: Endpoint | None = None,
    detector_options: Mapping[str, object] | None = None,
    **rules: Any,
) -> Board:
    """Make a board that ranks by today's version of the detector. A judge's row is copied."""
    if detector == "default" and foreign_share(task_set) > 0.5:
        detector = "multilingual"
    board = Board.objects.create(slug=slug, task_set=task_set, **rules)
    try:
        board.rank_by(version_for(board, DetectorSpec(detector, judge, detector_options or {})))
    except Refused as error:
        raise Refused(f"detector: {error}") from None
    recount([board])
    if not board.tasks_left:
        needs = "a passage of 100 words or more" if board.kind == "summary" else "a question"
        raise Refused(f"The task set {task_set} has no task to rate: each needs {needs}.")
    return board


def set_hidden(board: Board, hidden: bool) -> None:
    """Keep a board from everyone but admins, or show it again."""
    if board.purpose != Purpose.RATED:
        raise Refused(f"The board {board} belongs to a practice run or an experiment.")
    board.hidden = hidden
    board.save(update_fields=["hidden"])


def playable(board: Board) -> bool:
    return not (board.imported or board.closed)


def require_open(board: Board) -> None:
    if board.imported:
        raise Refused(f"The board {board} holds imported results, so nothing is played on it.")
    if board.closed:
        raise Refused(f"The board {board} is closed. Start a new board.")
    try:
        detector_of(board)
    except Refused as error:
        raise Refused(
            f"The board {board} cannot score answers. {error} To move it to another detector, "
            f"run: mashq rescore --board {board} --detector NAME --adopt"
        ) from None
