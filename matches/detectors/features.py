"""Signs, from words alone, that a statement departs from its source. More is always worse."""

import math
import re
from itertools import compress, pairwise

from matches.detectors.statements import Statement
from matches.text import bigrams, stem, trigrams

NAMES = (
    "novel_words",
    "novel_phrases",
    "novel_number",
    "novel_pairs",
    "reworded",
    "misplaced_name",
    "misplaced_number",
    "brevity",
)


def lexical_features(statement: Statement) -> tuple[float, ...]:
    """In the order of `NAMES`.

    Novel means absent from the source; misplaced, in the source but not in the best evidence.
    """
    source, content, tokens = statement.source, statement.content, statement.stems
    novel = content - source.vocabulary
    best = source.sentence_sets[statement.evidence[0]] if statement.evidence else frozenset()
    misplaced = content - novel - best
    written = statement.answer.words[statement.index]
    pairs = len(tokens) - 1
    return (
        math.log1p(len(novel)),
        math.log1p(_novel_neighbours(statement, novel)) if len(novel) > 1 else 0.0,
        _has_number(novel) and _has_novel_number(statement),
        1 - sum(map(source.bigrams.__contains__, bigrams(tokens))) / pairs if pairs else 0.0,
        not source.trigrams.issuperset(trigrams(tokens)),
        bool(misplaced) and not misplaced.isdisjoint(map(stem, filter(str.istitle, written[1:]))),
        _has_number(misplaced),
        max(0.0, 1.5 - math.log(len(content)) / 2),
    )


def _novel_neighbours(statement: Statement, novel: frozenset[str]) -> int:
    """One new word is often a synonym; several in a row are more often a new fact."""
    path = filter(statement.content.__contains__, statement.stems)
    return sum(map(novel.issuperset, pairwise(path)))


def _has_number(tokens: frozenset[str]) -> bool:
    # Digits sort before letters.
    return bool(tokens) and min(tokens)[0].isdigit()


def _has_novel_number(statement: Statement) -> bool:
    """Only numbers in figures count, since "two brothers" is usually the writer's own count."""
    known = statement.source.vocabulary
    unknown = [token not in known for token in statement.stems]
    return any(
        word[0].isdigit() and not known.issuperset(re.split("[.,]", word))
        for word in compress(statement.answer.words[statement.index], unknown)
    )
