"""Signs, from words alone, that a statement departs from its source."""

import math
from itertools import pairwise

from matches.detectors.statements import Statement

NAMES = ("novel_share", "novel_words", "novel_numbers", "novel_pairs")


def lexical_features(statement: Statement) -> list[float]:
    source, content = statement.source, statement.content
    novel = content - source.vocabulary
    pairs = set(pairwise(statement.stems))
    return [
        len(novel) / len(content),
        math.log1p(len(novel)),
        float(any(token[0].isdigit() for token in novel)),
        len(pairs - source.bigrams) / (len(pairs) or 1),
    ]
