"""An answer cut at the sentences that the detector doubts."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from matches.referee.run import SUPPORTED

Span = Sequence[int]


@dataclass(frozen=True, slots=True)
class Segment:
    """Part of an answer. `support` is set only on a sentence that the detector doubts."""

    text: str
    support: float | None = None
    evidence: tuple[str, ...] = ()
    miscites: bool = False
    """It is a citation of a chunk that does not support its sentence."""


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


def with_citations(parts: Iterable[Segment], wrong: Collection[tuple[int, int]]) -> list[Segment]:
    """Cut the parts of a text again, at the spans of its wrong citations."""
    pieces, start = [], 0
    for part in parts:
        end = start + len(part.text)
        cuts = sorted({start, end, *(at for span in wrong for at in span if start < at < end)})
        for a, b in pairwise(cuts):
            miscites = any(first <= a < last for first, last in wrong)
            pieces.append(replace(part, text=part.text[a - start : b - start], miscites=miscites))
        start = end
    return pieces
