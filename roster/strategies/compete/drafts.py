"""A piece of work for a member, what came of it, and what the team makes of that."""

from collections.abc import Sequence
from dataclasses import dataclass

from roster.calls import Prompt, Reply
from roster.strategies.compete.words import likeness


@dataclass(frozen=True, slots=True)
class Request:
    role: str
    prompt: Prompt


@dataclass(frozen=True, slots=True)
class MemberDraft:
    request: Request
    member: int
    reply: Reply
    """The reply's text is the answer alone, without the working that led to it."""

    @property
    def text(self) -> str:
        return self.reply.text

    def __str__(self) -> str:
        return f"{self.request.role} (member {self.member + 1})"


@dataclass(frozen=True, slots=True)
class Rated:
    draft: MemberDraft
    quality: float
    confidence: float
    """The quality, calibrated against the H that such drafts got in training."""
    by: str

    @property
    def weight(self) -> float:
        return self.quality * self.confidence


@dataclass(frozen=True, slots=True)
class ModeResult:
    """The answer that a mode chose, with the drafts that it passed over."""

    answer: Rated
    alternatives: Sequence[Rated] = ()
    escalated: bool = False
    disagreement: str = ""
    """Why the answer is flagged; empty if it is not."""


def closest(rated: Sequence[Rated]) -> Rated:
    """Return the draft most like the others, or the better on a tie. Non-answers have no vote."""
    voters = [each for each in rated if each.quality] or rated

    def support(one: Rated) -> tuple[float, float]:
        total = sum(likeness(one.draft.text, other.draft.text) for other in voters)
        return round(total, 9), one.quality

    return max(voters, key=support)


def others(rated: Sequence[Rated], chosen: Rated) -> list[Rated]:
    return [each for each in rated if each.draft is not chosen.draft]
