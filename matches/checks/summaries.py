"""A summary must be shorter than its source, cover it, and be prose in its own words."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, takewhile

from matches.checks.copying import is_copy, is_verbatim
from matches.checks.prose import is_prose
from matches.languages import is_english
from matches.statements.splitting import Statement
from matches.text import Text, stem, word_count, words

FEWEST_WORDS = 20
LONGEST_RATIO = 1.2
LEAST_TOPICS = 0.2
LEAST_VOCABULARY = 0.12
VOCABULARY_COUNTED = 100


def fault(source: Text, answer: Text, statements: Sequence[Statement]) -> str:
    """Marks, headings and small talk are not scored, so they can neither cover nor disguise."""
    length = word_count(answer.raw)
    if length < FEWEST_WORDS:
        return f"The summary has under {FEWEST_WORDS} words."
    seems_long = length > LONGEST_RATIO * len(source.stems)
    if seems_long and length > LONGEST_RATIO * word_count(source.raw):
        return "The summary is longer than the passage."
    english = is_english(source.raw)
    if not english and is_english(answer.raw):
        return ""  # a translation shares no words to count
    stated = list(chain.from_iterable(statement.stems for statement in statements))
    if not _covers(source, stated) or (english and _only_names_things(statements)):
        return "The summary covers too little of the passage."
    if (is_copy if english else is_verbatim)(source, stated):
        return "The summary is copied from the passage."
    if english and not is_prose(source, answer):
        return "The summary is not written in sentences."
    return ""


def _only_names_things(statements: Sequence[Statement]) -> bool:
    """Find remarks such as "Somebody discussed X and Y", which are true of any passage on them."""
    few = list(takewhile(lambda told: told <= 2, map(_words_from_one_fact, statements)))
    return sum(few) <= len(few) == len(statements)


def _words_from_one_fact(statement: Statement) -> int:
    """The most content words, names aside, that the statement shares with any one fact."""
    names = {stem(word) for word in words(statement.text) if word[0].isupper()}
    places = (statement.source.places.get(word, ()) for word in statement.content - names)
    return max(Counter(chain.from_iterable(places)).values(), default=0)


def _covers(source: Text, stated: Sequence[str]) -> bool:
    shared = source.content.intersection(stated)
    counted = min(len(source.content), VOCABULARY_COUNTED)
    return (
        len(shared & source.topics) >= LEAST_TOPICS * len(source.topics)
        and len(shared) >= LEAST_VOCABULARY * counted
    )
