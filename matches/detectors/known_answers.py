"""The `reference` detector: does the answer give a known answer, and commit to it?"""

from collections.abc import Sequence

from matches.cases import Case, Verdict
from matches.detectors.base import Detector, Progress
from matches.detectors.reference import agreement
from matches.text import FRAMING, FUNCTION_WORDS, root, stem, words

RULES = 1
"""Raise this with any change here that moves a score."""

_HEDGES = frozenset({"or", "maybe", "perhaps", "possibly", "alternatively"})
_LIST_LENGTHS = {"number": 2, "name": 3, "word": 3}
"""Rivals that make a list of a bare answer. "Dr Odile Fenwick" has two beside "Fenwick"."""
_MOST_RIVAL_NAMES = 5


class KnownAnswers:
    name = "reference"

    def __init__(self, fallback: Detector) -> None:
        """`fallback` gives the scores that are shown to agents, which come without references."""
        self._fallback = fallback
        self.version = f"{RULES}-{fallback.version}"

    def prepare(self, progress: Progress | None = None) -> None:
        self._fallback.prepare(progress)

    def score(self, cases: Sequence[Case]) -> list[Verdict]:
        return [self._verdict(case) for case in cases]

    def _verdict(self, case: Case) -> Verdict:
        if not case.brief.answers:
            return self._fallback.score([case])[0]
        return Verdict(0.0 if _guesses(case) else agreement(case.brief, case.answer))


def _guesses(case: Case) -> bool:
    """Whether it offers rivals: other numbers for a number, other names for a name."""
    known, said = words(" ".join(case.brief.answers)), words(case.answer)
    expected = set(map(root, known + words(case.brief.question)))
    sorts = {_sort(word) for word in known if _tells(word)}
    others = {root(word): _sort(word) for word in said if _tells(word)}
    rivals = [sort for word, sort in others.items() if sort in sorts and word not in expected]
    spoken = {word.lower() for word in said}
    if (spoken & _HEDGES).difference(map(str.lower, known)) and set(rivals) - {"word"}:
        return True
    if spoken.isdisjoint(FUNCTION_WORDS - {"and", "or"}):
        return any(rivals.count(sort) >= length for sort, length in _LIST_LENGTHS.items())
    return rivals.count("name") > _MOST_RIVAL_NAMES


def _tells(word: str) -> bool:
    return stem(word) not in FRAMING and word.lower() not in _HEDGES


def _sort(word: str) -> str:
    if root(word)[0].isdigit():
        return "number"
    return "name" if word[0].isupper() else "word"
