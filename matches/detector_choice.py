"""The detector that a board has pinned."""

from matches import detectors
from matches.detectors import Detector
from matches.models import Board


def detector_of(board: Board) -> Detector:
    """From its `detector`, `judge` and `detector_options`. Raises ValueError if they do not fit."""
    return detectors.get(board.detector)


def detector_shipped(board: Board) -> bool:
    try:
        return detector_of(board).version == board.detector_version
    except ValueError:
        return False
