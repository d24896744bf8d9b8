"""The kinds of step in a run, and their stored form."""

from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import TypeAdapter

from matches.cases import Verdict
from roster.calls import Reply


@dataclass(frozen=True, slots=True)
class Called:
    """A reply from the agent's endpoint number `member`. `usd` is None if its price is unknown."""

    kind: ClassVar[str] = "reply"
    member: int
    reply: Reply
    usd: float | None


@dataclass(frozen=True, slots=True)
class Reviewed:
    """A draft whose score the agent was shown."""

    kind: ClassVar[str] = "review"
    text: str
    verdict: Verdict


StepData = Called | Reviewed
_READERS: dict[str, TypeAdapter[Any]] = {c.kind: TypeAdapter(c) for c in (Called, Reviewed)}


def read_step(kind: str, data: object) -> StepData:
    """From a `Step` row, whose data is the step's fields as JSON."""
    step: StepData = _READERS[kind].validate_python(data)
    return step
