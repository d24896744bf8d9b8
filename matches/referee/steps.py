"""The kinds of step in a run, and their stored form."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, get_args

from pydantic import TypeAdapter

from matches.cases import Verdict
from roster.calls import Reply
from roster.strategies.seat import Snapshot


@dataclass(frozen=True, slots=True)
class Called:
    """A reply from the agent's endpoint number `member`. `usd` is None if its price is unknown."""

    kind: ClassVar[str] = "reply"
    member: int
    reply: Reply
    usd: float | None
    overlapped: bool = False
    """It ran beside the step before it, so only the longer of them counts in seconds."""


@dataclass(frozen=True, slots=True)
class Reviewed:
    """A draft whose score the agent was shown."""

    kind: ClassVar[str] = "review"
    text: str
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Noted:
    """A strategy's decision, in its own words."""

    kind: ClassVar[str] = "note"
    decision: str
    reason: str
    details: dict[str, Any]


@dataclass(frozen=True, slots=True)
class HandedIn:
    """The task's answer was judged, and the run had then answered this many tasks."""

    kind: ClassVar[str] = "answer"
    verdict: Verdict
    answered: int


@dataclass(frozen=True, slots=True)
class Revealed:
    """What a review showed to the run's rivals."""

    kind: ClassVar[str] = "reveal"
    snapshot: Snapshot


@dataclass(frozen=True, slots=True)
class Looked:
    """What the run saw of its rivals."""

    kind: ClassVar[str] = "look"
    snapshots: tuple[Snapshot, ...]


@dataclass(frozen=True, slots=True)
class Returned:
    """The operator's own code finished a draft."""

    kind: ClassVar[str] = "return"
    text: str
    failure: str
    seconds: float
    """The time that it took beyond that of its calls."""
    calls: tuple[int, ...]
    """The numbers of the steps that it is charged for. A run that was cut short may have others."""


StepData = Called | Returned | Reviewed | Noted | HandedIn | Revealed | Looked
_KINDS = {step.kind: step for step in get_args(StepData)}


def read_step(kind: str, data: object) -> StepData:
    """From a `Step` row, whose data is the step's fields as JSON."""
    step: StepData = _reader(kind).validate_python(data)
    return step


@cache
def _reader(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_KINDS[kind])
