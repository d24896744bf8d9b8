"""Measures how far the terms of an answer meet those of a reference."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple, TypeGuard

from matches.questions.terms import Clock, Quantity, Term, Word, terms
from matches.text import FRAMING, NEGATIONS, UNSPACED, stem, words
from matches.values import POWERS

SHORTEST_MISSPELT = 5

_PAIR = re.compile(r"\b(\d+) ?[-–:] ?(\d+)\b")
_FALL = re.compile(r"below|loss|f[ae]ll|drop|decreas|declin|down|negative|reduc|\(\$?\d", re.I)
_CURRENCIES = [
    re.compile(rf"{sign}|\b(?:{names})\b", re.IGNORECASE)
    for sign, names in (
        (r"\$", "usd|dollars?"),
        ("£", "gbp|pounds?"),
        ("€", "eur|euros?"),
        ("¥", "jpy|yen|cny|yuan"),
    )
]
_TITLES = frozenset(
    words(
        """mr mrs ms miss dr doctor prof professor sir dame lord lady saint st king queen prince
        princess president mayor governor senator general captain judge minister"""
    )
)


class Overlap(NamedTuple):
    """Terms that the question already has count for neither side."""

    reference: str
    recall: float
    """The share of the reference that the answer has."""
    precision: float
    """The share of the answer that the reference has."""
    size: int
    """The number of terms in the reference."""
    values: tuple[int, int]
    """How many of the reference's values the answer has, and how many there are."""
    conflict: bool
    """The answer puts another value or name in the place of the reference's, or denies it."""


class TermIndex:
    """A text's terms, indexed so that a term is compared only with those that it could equal."""

    def __init__(self, some: Iterable[Term], scale: int = 0) -> None:
        self._scale = scale
        self._by_key: dict[str, set[Term]] = {}
        for term in some:
            for key in _keys(term):
                self._by_key.setdefault(key, set()).add(term)

    def __contains__(self, said: Term) -> bool:
        """Say whether an answer's term is one of these."""
        return any(same(known, said, self._scale) for known in self._near(said))

    def gives(self, known: Term) -> bool:
        """Say whether one of these, an answer's terms, is the reference's term."""
        return any(same(known, said, self._scale) for said in self._near(known))

    def _near(self, term: Term) -> Iterator[Term]:
        return (other for key in _keys(term) for other in self._by_key.get(key, ()))


def _keys(term: Term) -> tuple[str, ...]:
    """A misspelling keeps its word's first letter. All values share one key."""
    if not isinstance(term, Word):
        return ("",)
    return term.root, *[f"{term.written[0].lower()}…"] * (len(term.written) >= SHORTEST_MISSPELT)


@lru_cache(maxsize=256)
def index_of(text: str, scale: int = 0) -> TermIndex:
    return TermIndex(terms(text), scale)


@lru_cache(maxsize=256)
def _own_terms(question: str, said: tuple[Term, ...]) -> list[Term]:
    return [term for term in dict.fromkeys(said) if adds(term, index_of(question))]


@lru_cache(maxsize=256)
def overlap(question: str, reference: str, answer: str) -> Overlap:
    asked, known, said = index_of(question), terms(reference), terms(answer)
    scale = scale_of(question)
    in_known, in_said = index_of(reference, scale), index_of(answer, scale)
    if any(map(_is_negative, known + said)) and _FALL.search(answer + reference):
        known, said = _unsigned(known), _unsigned(said)
        in_known, in_said = TermIndex(known, scale), TermIndex(said, scale)
    content = [term for term in known if tells(term)] or known
    wanted = list(dict.fromkeys([t for t in content if t not in asked] or content))
    own = _own_terms(question, said)
    missing = [t for t in wanted if not (in_said.gives(t) or _is_within(t, answer))]
    extra = [t for t in own if t not in in_known]
    if missing and (_abbreviates(known, said) or _abbreviates(said, known) or _joined(known, said)):
        missing = []
    values = [term for term in wanted if sort_of(term) not in ("word", "unit")]
    conflict = (
        bool({*map(sort_of, missing)} & {*map(sort_of, extra)} - {"word"})
        or _other_name(known, said, missing, extra)
        or _denied(known, said, values or wanted)
        or _reversed_pair(reference, answer)
        or _other_currency(reference, answer)
        or _swapped(known, said)
    )
    return Overlap(
        reference,
        recall=1 - len(missing) / len(wanted) if wanted else 0.0,
        precision=1 - len(extra) / len(own) if own else 0.0,
        size=len(wanted),
        values=(sum(value not in missing for value in values), len(values)),
        conflict=conflict,
    )


def scale_of(question: str) -> int:
    """Give the power of ten in which a question asks, as "in millions of dollars" does."""
    return next((power for word, power in POWERS.items() if word in question.lower()), 0)


def adds(term: Term, asked: TermIndex) -> bool:
    """Say whether a term tells anything that the question does not."""
    frames = isinstance(term, Word) and len(term.written) > 2 and stem(term.written) in FRAMING
    return tells(term) and not frames and term not in asked


def tells(term: Term) -> bool:
    return not (isinstance(term, Word) and term.is_filler)


def sort_of(term: Term) -> str:
    """Name the sort of value that a term is. Two different values of one sort conflict."""
    if isinstance(term, Word):
        return term.sort
    if isinstance(term, Quantity) and not term.step and 1000 <= term.digits <= 2100:
        return "year"
    return "number" if isinstance(term, Quantity) else "time"


def kind_of(term: Term) -> str:
    """Name its sort, or "name" for a plain word with a capital."""
    is_name = isinstance(term, Word) and term.written[0].isupper()
    return "name" if is_name and sort_of(term) == "word" else sort_of(term)


def same(known: Term, said: Term, scale: int) -> bool:
    match known, said:
        case Word(a, written), Word(b, other):
            if len(written) == 1 or len(other) == 1:
                return written == other or (a == b and a != "a")
            return a == b or (" " not in a + b and _misspelt(written.lower(), other.lower()))
        case Quantity(), Quantity():
            return said.equals(known, scale)
        case Clock(), Clock():
            return said.equals(known)
    return False


def _misspelt(a: str, b: str) -> bool:
    if min(len(a), len(b)) < SHORTEST_MISSPELT or abs(len(a) - len(b)) > 1 or a[0] != b[0]:
        return False
    return len(set(a) ^ set(b)) <= len(a) // 3 + 1 and SequenceMatcher(None, a, b).ratio() >= 0.85


def _is_within(term: Term, text: str) -> bool:
    """In a script with no spaces a term is a whole clause, so a name may be any part of one."""
    return isinstance(term, Word) and bool(UNSPACED.match(term.written)) and term.written in text


def _is_negative(term: Term) -> bool:
    return isinstance(term, Quantity) and term.value < 0


def _unsigned(some: Sequence[Term]) -> tuple[Term, ...]:
    return tuple(
        t._replace(value=abs(t.value), digits=abs(t.digits)) if isinstance(t, Quantity) else t
        for t in some
    )


def _abbreviates(short: Sequence[Term], long: Sequence[Term]) -> bool:
    """Say whether the first text is just the initials of a name in the second."""
    named = [term for term in short if tells(term)]
    if len(named) != 1 or not isinstance(named[0], Word) or len(named[0].written) < 2:
        return False
    initials = "".join(t.written[0] for t in long if isinstance(t, Word) and not t.is_filler)
    return named[0].written.isupper() and named[0].written in initials


def _joined(known: Sequence[Term], said: Sequence[Term]) -> bool:
    """Say whether the two differ only in spacing, as "ice cream" and "icecream" do."""
    if not all(isinstance(term, Word) for term in known):
        return False
    whole = "".join(term.written for term in known if isinstance(term, Word)).lower()
    parts = [term.written.lower() if isinstance(term, Word) else "0" for term in said]
    runs = ("".join(parts[i : i + n]) for n in (1, 2, 3) for i in range(len(parts)))
    return len(whole) > 4 and whole in runs


def _reversed_pair(reference: str, answer: str) -> bool:
    """A score of 1-3 is not one of 3-1."""
    said = set(_PAIR.findall(answer))
    return any((a, b) not in said and (b, a) in said for a, b in _PAIR.findall(reference))


def _other_currency(reference: str, answer: str) -> bool:
    wanted = {currency for currency in _CURRENCIES if currency.search(reference)}
    given = wanted and {currency for currency in _CURRENCIES if currency.search(answer)}
    return bool(given) and wanted.isdisjoint(given)


def _other_name(
    known: Sequence[Term], said: Sequence[Term], missing: list[Term], extra: list[Term]
) -> bool:
    """Find "Piers Fenwick" for "Odile Fenwick", which "Mayor Fenwick" and "O. Fenwick" are not."""
    for step in (1, -1):
        names = [
            [(a, b) for a, b in pairwise(each[::step]) if _is_name(a) and _is_name(b)]
            for each in (known, said)
        ]
        for (lacking, shared), (other, beside) in product(*names):
            if lacking in missing and other in extra and same(shared, beside, 0):
                short, long = sorted((lacking.written.lower(), other.written.lower()), key=len)
                if not long.startswith(short[:4]) and _TITLES.isdisjoint((short, long)):
                    return True
    return False


def _is_name(term: Term) -> TypeGuard[Word]:
    return isinstance(term, Word) and term.written[0].isupper() and not term.is_filler


def _is_negation(term: Term) -> bool:
    return isinstance(term, Word) and term.root in NEGATIONS


def _denied(known: Sequence[Term], said: Sequence[Term], wanted: Sequence[Term]) -> bool:
    """Say whether each use of the reference's terms comes straight after a "not"."""
    if any(map(_is_negation, known)) or not any(map(_is_negation, said)):
        return False
    content = [term for term in said if tells(term)]
    in_wanted, in_known = TermIndex(wanted), TermIndex(known)
    starts = [
        before
        for before, term in pairwise([None, *content])
        if term and term in in_wanted and not (before and before in in_known)
    ]
    return bool(starts) and all(isinstance(t, Word) and t.root in ("not", "never") for t in starts)


def _swapped(known: Sequence[Term], said: Sequence[Term]) -> bool:
    """Find "B beat A" for "A beat B": the two sides of a word have changed places."""
    if len(known) < 3 or not all(isinstance(term, Word) for term in known):
        return False
    ours = [term[0] for term in known if term[0] not in ("the", "a", "an")]
    theirs = [term[0] for term in said if term[0] not in ("the", "a", "an")]
    runs = [theirs[start : start + len(ours)] for start in range(len(theirs))]
    return any(
        word not in ("and", "or", "with") and [*ours[i + 1 :], word, *ours[:i]] in runs
        for i, word in enumerate(ours[1:-1], 1)
        if ours not in runs
    )
