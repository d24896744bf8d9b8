"""The detector that a board has pinned."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from matches import detectors
from matches.detectors import Detector, plugins
from matches.detectors.known_answers import KnownAnswers
from matches.detectors.llm_judge import JudgeEndpoint
from matches.models import Board
from roster.errors import Refused
from roster.models import Endpoint
from roster.protocols import PROTOCOLS, needs_model
from roster.targets import target_of

JUDGE_PROTOCOLS = tuple(filter(needs_model, PROTOCOLS))
"""A board pins its judge by the model's name, and an agent's endpoint names none."""


@dataclass(frozen=True, slots=True)
class DetectorSpec:
    """A detector as a board or a command names it. `judge` need not be saved."""

    name: str
    judge: Endpoint | None = None
    options: Mapping[str, object] = field(default_factory=dict)

    @property
    def needs_answers(self) -> bool:
        return self.name == KnownAnswers.name

    def detector(self) -> Detector:
        """Loads no model and reads no key. Raises Refused if the parts do not fit."""
        try:
            judge = _reachable(self.judge) if self.judge else None
            return detectors.get(self.name, judge, self.options)
        except ValueError as error:
            raise Refused(str(error)) from error


def _reachable(judge: Endpoint) -> JudgeEndpoint:
    if judge.protocol not in JUDGE_PROTOCOLS:
        choices = ", ".join(JUDGE_PROTOCOLS)
        raise ValueError(f"A judge's protocol is one of {choices}, not {judge.protocol!r}.")
    # Local calls take turns on the CPU anyway.
    concurrency = 1 if judge.protocol == "local" else judge.concurrency
    return JudgeEndpoint(judge.model, partial(target_of, judge), concurrency)


def detector_of(board: Board) -> Detector:
    """From its `detector`, `judge` and `detector_options`. Raises ValueError if they do not fit."""
    if needs_answers(board) and board.kind == "summary":
        raise Refused("The detector 'reference' judges answers to questions, not summaries.")
    by_rubric = board.detector_options.get("rubric") or board.detector in plugins.installed()
    if board.kind == "open" and not by_rubric:
        raise Refused("Open-ended answers go beyond the passage: use 'judge', with a rubric.")
    return DetectorSpec(board.detector, board.judge, board.detector_options).detector()


def detector_shipped(board: Board) -> bool:
    try:
        return detector_of(board).version == board.detector_version
    except ValueError:
        return False


def needs_answers(board: Board) -> bool:
    """Whether it can rate only the tasks that have reference answers."""
    return DetectorSpec(board.detector).needs_answers
