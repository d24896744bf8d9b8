"""Citations of chunks, such as [2], and whether each chunk supports the sentence that cites it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matches.questions.terms import Term, Word, terms
from matches.text import FRAMING, UNSPACED, Span, sentence_spans, stem

LEAST_ALONE = 0.6
"""Of the terms that the best chunk shares with a sentence, its cited chunks need this share."""

_NUMBERS = r"[1-9]\d?(?:(?: ?[,;–-] ?| and | & )[1-9]\d?)*"
_NOUN = r"(?:chunk|passage|source|context|doc|part)[a-z]*:?[ _]?"
CITATION = re.compile(
    rf"\[\^?(?:{_NOUN})?{_NUMBERS}\^?\]|\({_NOUN}{_NUMBERS}\)|[【［]{_NUMBERS}(?:†\w*)?[】］]",
    re.IGNORECASE,
)


class Miscitation(NamedTuple):
    span: Span
    """Where the citation stands in the answer."""
    chunk: int
    """The number that it gives, from 1. There may be no such chunk."""


def uncited(answer: str) -> str:
    """Blank out the citations, which are no part of what an answer states. Spans still hold."""
    rest = CITATION.sub(lambda found: " " * len(found[0]), answer)
    return rest if any(map(str.isalnum, rest)) else answer


def miscitations(answer: str, chunks: Sequence[str]) -> list[Miscitation]:
    """Find the cited chunks that lack their sentence's words or values. This needs no model."""
    if not chunks or not CITATION.search(answer):
        return []
    held = [_content(chunk) for chunk in chunks]
    found = []
    for sentence, citations in _cited_sentences(answer):
        said = _content(sentence)
        shared = {number: said & content for number, content in enumerate(held, 1)}
        cited = [(c.span(), number) for c in citations for number in _numbers(c[0])]
        covered = set().union(*(shared.get(number, ()) for _, number in cited))
        best = max(shared.values(), key=len)
        values = {term for term in said if not isinstance(term, str)}
        # A value that no chunk has may have been worked out from those that are cited.
        elsewhere = (values - covered) & set().union(*shared.values())
        weak = bool(elsewhere) or len(covered) < LEAST_ALONE * len(best)
        for span, number in cited:
            if number not in shared or weak or (best and not shared[number]):
                found.append(Miscitation(span, number))
    return found


def _numbers(citation: str) -> Iterator[int]:
    """[1-3] cites three chunks."""
    for first, last in re.findall(r"(\d+)(?: ?[–-] ?(\d+))?", citation.partition("†")[0]):
        yield from range(int(first), int(last or first) + 1)


def _cited_sentences(answer: str) -> Iterator[tuple[str, list[re.Match[str]]]]:
    """A citation that follows a full stop belongs to the sentence before it."""
    plain = uncited(answer)
    spans = sentence_spans(plain)
    starts = [
        start + len(plain[start:end]) - len(plain[start:end].lstrip()) for start, end in spans
    ]
    for index, (start, end) in enumerate(spans):
        first = starts[index] if index else 0
        last = starts[index + 1] if index + 1 < len(spans) else len(answer)
        if citations := list(CITATION.finditer(answer, first, last)):
            yield plain[start:end], citations


def _content(text: str) -> set[object]:
    """A script with no spaces is compared letter by letter."""
    spaced = UNSPACED.sub(r" \g<0> ", text)
    return {key for term in terms(spaced) if (key := _key(term)) not in FRAMING}


def _key(term: Term) -> object:
    return stem(term.written) if isinstance(term, Word) else term[0]
