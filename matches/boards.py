"""Making boards, and deciding whether one can still be played on."""

from typing import Any

from matches import detectors
from matches.models import Board, TaskSet
from matches.rounds import fresh_tasks
from roster.errors import Refused


def create_board(slug: str, task_set: TaskSet, detector: str = "default", **rules: Any) -> Board:
    """Make a board, pinned to the detector's version of today."""
    version = detectors.get(detector).version
    board = Board.objects.create(
        slug=slug, task_set=task_set, detector=detector, detector_version=version, **rules
    )
    if not fresh_tasks(board):
        needs = "a passage of 100 words or more" if board.kind == "summary" else "a question"
        raise Refused(f"The task set {task_set} has no task to rate: each needs {needs}.")
    return board


def detector_shipped(board: Board) -> bool:
    name = board.detector
    return name in detectors.names() and detectors.get(name).version == board.detector_version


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
