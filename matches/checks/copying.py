"""Tells a copy of the source from a retelling."""

from matches.text import Text, trigrams

MOST_COPIED = 0.8


def is_copy(source: Text, answer: Text) -> bool:
    known = source.trigrams
    grams = [gram for sentence in answer.sentences for gram in trigrams(sentence)]
    return sum(map(known.__contains__, grams)) > MOST_COPIED * len(grams)
