"""An answer cut at the sentences that the detector doubts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from matches.referee.run import SUPPORTED

Span = Sequence[int]


@dataclass(frozen=True, slots=True)
class Segment:
    """Part of an answer. `support` is set only on a sentence that the detector doubts."""

    text: str
    support: float | None = None
    evidence: tuple[str, ...] = ()


def highlights(
    text: str,
    claims: Iterable[tuple[Span, float, Sequence[Span]]],
    passage: str = "",
    under: float = SUPPORTED,
) -> list[Segment]:
    """Cut the text at each claim whose support is `under` the limit."""
    parts, done = [], 0
    for (start, end), support, evidence in sorted(claims):
        if support < under and start >= done:
            quoted = tuple(passage[a:b] for a, b in evidence)
            parts += [Segment(text[done:start]), Segment(text[start:end], support, quoted)]
            done = end
    return [part for part in (*parts, Segment(text[done:])) if part.text]
