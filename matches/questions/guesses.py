"""Recognises an answer that has a reference among several guesses, and commits to none."""

import re
from itertools import pairwise

from matches.cases import Brief
from matches.languages import is_english
from matches.questions.citations import uncited
from matches.questions.overlap import TermIndex, adds, index_of, kind_of, scale_of, sort_of, tells
from matches.questions.terms import Term, Word, is_sentence, sentences, terms
from matches.text import UNSPACED, plain
from matches.values import with_halves

MOST_RIVAL_WORDS = 2
"""Beside a bare reference, as in "Dr Odile Fenwick", or in an address."""
MOST_RIVALS_IN_A_SENTENCE = 5
LONGEST_ITEM = 3
"""Words, in one item of a list."""

_ASIDE = re.compile(r" \((?!or [^\d]|maybe|perhaps|possibly)[^()]{1,40}\)")
_HEDGE = re.compile(
    r"\b(?:maybe|perhaps|possibly|alternatively|or else|(?:could|might) (?:\w+ )?be)\b"
)
_ALIASES = re.compile(r"\b(?:known as|called)\b.*")
_SEPARATOR = re.compile(r"[;|\n；，、،]|(?<!\d)/|(?<!\d),|,(?!\d{3}|\d\d? )|\b(?:or|and)\b")
_OTHER_OR = re.compile(
    r"\s(?:oder|ou|oppure|lub|eller|или|або|veya|أو|या|또는)\s|(?<=\d) o (?=\d)"
    r"|或者|或是|或|还是|還是|または|もしくは"
)
"""The Spanish "o" is an article in Portuguese, so it counts only between figures."""
_ABBREVIATION = re.compile(r"\b(?:[A-Z][a-z]{0,3}\.)+(?=,| )|\b(?:[A-Z]\.){2,}")


def lists_guesses(brief: Brief, answer: str) -> bool:
    """Only a reference can tell guesses from an answer that is rightly a list."""
    short = [reference for reference in brief.answers if not is_sentence(reference)]
    known = [term for reference in short for term in terms(reference) if tells(term)]
    known = [term for term in known if sort_of(term) != "unit"] or known
    answer = _ABBREVIATION.sub("", _ASIDE.sub("", with_halves(uncited(answer))))
    if not known or plain(answer).lower().strip(" .") in plain(brief.source).lower():
        return False
    if not is_english(brief.source):
        answer = _OTHER_OR.sub(" or ", answer)
        # With no spaces a term is a whole clause, so rivals cannot be counted.
        unspaced = filter(UNSPACED.match, short)
        if any(_beside_or(each, answer) > _beside_or(each, brief.source) for each in unspaced):
            return True
    reader = _Reader(brief, known)
    if not reader.gives(answer):
        return False
    parts = sentences(answer)
    items = [item for part in parts for item in _SEPARATOR.split(part) if terms(item)]
    if len(items) == 1 and reader.is_heap(answer):
        return True
    if len(items) > 1 and "=" not in answer and reader.is_list(items):
        return reader.has_rival_items(answer, items)
    giving = [part for part in parts if reader.gives(part)]
    hedges = [part for part in parts if _HEDGE.search(part.lower())]
    if any(part in giving for part in hedges) and any(map(reader.close_rivals, hedges)):
        return True
    return bool(giving) and all(map(reader.offers_alternatives, giving))


def _beside_or(reference: str, text: str) -> bool:
    text = _OTHER_OR.sub(" or ", text)
    return f"{reference} or " in text or f" or {reference}" in text


class _Reader:
    def __init__(self, brief: Brief, known: list[Term]) -> None:
        self._asked = index_of(brief.question)
        wanted = [term for term in known if term not in self._asked]
        self._known = TermIndex(wanted, scale_of(brief.question))
        self._sorts = set(map(kind_of, wanted))
        self._asks_where = "where" in brief.question.lower()
        self._asks_several = bool(re.search(r"\b(?:are|were)\b", brief.question.lower()))

    def gives(self, text: str) -> bool:
        return any(term in self._known for term in terms(text))

    def rivals(self, text: str) -> list[Term]:
        """List the terms that are of the reference's sort, but are not the reference."""
        return [
            term
            for term in dict.fromkeys(terms(text))
            if kind_of(term) in self._sorts
            and adds(term, self._asked)
            and term not in self._known
            and not (isinstance(term, Word) and _HEDGE.match(term.written.lower()))
        ]

    def close_rivals(self, text: str) -> list[Term]:
        """Any sentence has other plain words, so only its names and values can be rivals."""
        opening = terms(text)[:1]
        return [t for t in self.rivals(text) if kind_of(t) != "word" and t not in opening]

    def is_heap(self, text: str) -> bool:
        """Find "iron copper zinc tin", which has nothing to make a phrase of its words."""
        said, rivals = terms(text), self.rivals(text)
        bare = all(map(tells, said)) and len(said) == len(text.split())
        values = sum(not isinstance(term, Word) for term in rivals)
        return bare and (len(rivals) > MOST_RIVAL_WORDS or values > 1)

    def is_list(self, items: list[str]) -> bool:
        """After any lead-in, each item is a few words, or has the same lead-in again."""
        lead_in = set(terms(items[0]))
        return sum(adds(term, self._asked) for term in lead_in) <= LONGEST_ITEM and all(
            len(own := set(terms(item)) - lead_in) <= LONGEST_ITEM
            and all(tells(term) or term[0] in ("a", "an", "the") for term in own)
            for item in items[1:]
        )

    def has_rival_items(self, answer: str, items: list[str]) -> bool:
        others = [item for item in items if not self.gives(item) and self.rivals(item)]
        if re.search(rf"\bor\b|{_HEDGE.pattern}", _ALIASES.sub("", answer.lower())):
            return bool(others)
        # A sentence may go on to give details, and a question may ask for a list.
        if self._asks_several or (self.gives(items[0]) and len(items[0].split()) > 5):
            return False
        return len(others) > (MOST_RIVAL_WORDS if self._asks_where else 1)

    def offers_alternatives(self, sentence: str) -> bool:
        """Find "It was Paris or London", or a sentence that is mostly a row of rivals."""
        sides = [side.split() for side in re.split(r"\bor\b", _ALIASES.sub("", sentence))]
        for left, right in pairwise(sides):
            before, after = " ".join(left[-2:]), " ".join(right[:2])
            for one, other in (before, after), (after, before):
                if self.gives(one) and not self.gives(other) and self.close_rivals(f"and {other}"):
                    return True
        rivals = self.close_rivals(sentence)
        telling = [term for term in terms(sentence) if adds(term, self._asked)]
        values = sum(kind_of(term) != "name" for term in rivals)
        many = len(rivals) > MOST_RIVALS_IN_A_SENTENCE or values > 2
        return many and "=" not in sentence and len(rivals) > 0.8 * len(telling) - 1
