"""What the referee judges and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

Kind = Literal["summary", "qa", "qa-hidden", "open"]


@dataclass(frozen=True, slots=True)
class Brief:
    """One task as a board sets it. With `qa-hidden`, the agent never sees `source`."""

    kind: Kind
    source: str
    question: str = ""
    answers: tuple[str, ...] = ()
    """Reference answers."""
    chunks: tuple[tuple[int, int], ...] = ()
    """The span in `source` of each chunk, if it was given as a list. They are numbered from 1."""
    unanswerable: bool | None = False
    """Whether `source` holds no answer to the question. It is None where that is withheld."""

    def without_key(self) -> "Brief":
        """Withhold what would give the answer away, for a score that the agent will be shown."""
        return replace(self, answers=(), unanswerable=None)


def join_chunks(chunks: Sequence[str]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """Make one text of the chunks, with an empty line between two, and give the span of each."""
    spans, start = [], 0
    for chunk in chunks:
        spans.append((start, start + len(chunk)))
        start += len(chunk) + 2
    return "\n\n".join(chunks), tuple(spans)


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
    abstained: bool = False
    """Whether the answer says that its question cannot be answered."""
    unanswerable: bool | None = None
    """Whether that would be true. It is None where the task is no question."""
    words: int | None = field(default=None, compare=False)
    copied: float | None = field(default=None, compare=False)
    """The answer's length, and the share of it that is copied. The referee adds both."""

    @property
    def valid(self) -> bool:
        return not self.reason

    @property
    def h(self) -> float:
        return self.faithfulness if self.valid else 0.0
