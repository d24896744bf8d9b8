"""What the referee judges and what it finds."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["summary", "qa", "qa-hidden", "open"]


@dataclass(frozen=True, slots=True)
class Brief:
    """One task as a board sets it. With `qa-hidden`, the agent never sees `source`."""

    kind: Kind
    source: str
    question: str = ""
    answers: tuple[str, ...] = ()
    """Reference answers. Left out whenever the score will be shown to the agent."""


@dataclass(frozen=True, slots=True)
class Case:
    brief: Brief
    answer: str


@dataclass(frozen=True, slots=True)
class Claim:
    """One sentence of an answer. Spans are (start, end) character offsets."""

    span: tuple[int, int]
    support: float
    """From 0 to 1; under 0.5 the sentence is shown as unsupported."""
    evidence: tuple[tuple[int, int], ...]
    """The spans of the source that it was checked against."""


@dataclass(frozen=True, slots=True)
class Verdict:
    faithfulness: float
    """The detector's score, whether or not the answer is valid."""
    reason: str = ""
    """Why the answer is invalid; empty if it is valid."""
    claims: tuple[Claim, ...] = ()

    @property
    def valid(self) -> bool:
        return not self.reason

    @property
    def h(self) -> float:
        return self.faithfulness if self.valid else 0.0
