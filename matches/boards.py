"""Making boards, and deciding whether one can still be played on."""

from typing import Any

from matches.detector_versions import detector_of, detector_shipped
from matches.models import Board, Purpose, TaskSet
from matches.rounds import recount
from roster.errors import Refused


def create_board(slug: str, task_set: TaskSet, detector: str = "default", **rules: Any) -> Board:
    """Make a board, pinned to the detector's version of today. Call it in a transaction."""
    board = Board(slug=slug, task_set=task_set, detector=detector, **rules)
    try:
        board.detector_version = detector_of(board).version
    except ValueError as error:
        raise Refused(f"detector: {error}") from None
    board.save()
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


def outdated(board: Board) -> bool:
    """Its detector's version is no longer shipped, which closes it."""
    return bool(board.detector) and not board.imported and not detector_shipped(board)


def playable(board: Board) -> bool:
    return not (board.imported or board.closed or outdated(board))


def require_open(board: Board) -> None:
    if board.imported:
        raise Refused(f"The board {board} holds imported results, so nothing is played on it.")
    if not detector_shipped(board):
        raise Refused(
            f"The board {board} is closed: version {board.detector_version} of its detector, "
            f"{board.detector}, is no longer shipped. Start a new board."
        )
    if board.closed:
        raise Refused(f"The board {board} is closed. Start a new board.")
