from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from roster.strategies.q_agent.evaluation import Evaluation, Sheet
from roster.strategies.seat import Desk, Snapshot

Action = Literal["continue", "review", "end"]


@dataclass(frozen=True, slots=True)
class Choice:
    action: Action
    reason: str
    details: dict[str, JsonValue]


class Policy(ABC):
    """Chooses between the next task, a review of the weakest answer, and no more reviews."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self.seat = evaluation.seat

    @abstractmethod
    async def choose(
        self, desk: Desk, weakest: Sequence[Sheet], rivals: tuple[Snapshot, ...]
    ) -> Choice:
        """`weakest` is never empty, and a review goes to its first. Calls are made at `desk`."""


def about(sheet: Sheet) -> dict[str, JsonValue]:
    return {"weakest_task": sheet.number, "its_score": sheet.score.h}
