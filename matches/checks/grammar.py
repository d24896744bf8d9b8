"""A rough sense of English word order: which classes of word tend to follow which."""

import re
from collections.abc import Iterator
from itertools import compress, pairwise
from operator import not_

from matches.text import FUNCTION_WORDS, IRREGULAR, NEGATIONS, Memo, Text, bigrams, stem

Pair = tuple[str, str]

STOP = "."
"""The class of the gap between sentences."""

_ENDING = re.compile(r"(?<=\w\w)(?:ing|ed|ly|ions?|ment|al|ers?|est|ive|ous|ic|ble|ty|ce|nt|ate)$")


def _word_class(word: str) -> str:
    """A function word is a class by itself. Other words go by their shape or ending."""
    lower = word.lower()
    if lower in FUNCTION_WORDS or lower in NEGATIONS:
        return lower
    if stem(word)[0].isdigit():
        return "0"
    if word[0].isupper():
        return "Name"
    if lower in IRREGULAR:
        return "-ed"
    if ending := _ENDING.search(lower):
        return f"-{ending[0]}"
    return "-s" if lower.endswith("s") and not lower.endswith(("ss", "us")) else "-"


word_class = Memo(_word_class).__getitem__


def class_pairs(text: Text) -> Iterator[Pair]:
    """The classes of all neighbouring words, with a stop at each end of a sentence."""
    for sentence in text.words:
        yield from pairwise([STOP, *map(word_class, sentence), STOP])


def seams(source: Text, answer: Text) -> list[Pair]:
    """The classes where the writer joined words that the source does not, or ended a sentence.

    Only these show the writer's own grammar: between them lies the source's.
    """
    found: list[Pair] = []
    for written, stems in zip(answer.words, answer.sentences, strict=True):
        classes = [*map(word_class, written), STOP]
        kept = [*map(source.bigrams.__contains__, bigrams(stems)), False]
        found += compress(pairwise(classes), map(not_, kept))
    return found
