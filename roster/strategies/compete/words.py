"""Texts as words, and how alike two of them are."""

import math
import re
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_STEM = 6


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLER = listed(
    """a an the and or but if of in on at to for from by with as is are was were be been it its
    this that these those he she they his her their has have had will would which who s"""
)


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def content(text: str) -> frozenset[str]:
    """Return a text's words without filler, cut short so that most inflections fall together."""
    return frozenset(w if w[0].isdigit() else w[:_STEM] for w in words(text) if w not in _FILLER)


def likeness(a: str, b: str) -> float:
    """The cosine of the two sets of content words, from 0 to 1."""
    first, second = content(a), content(b)
    if not first or not second:
        return float(words(a) == words(b))
    return len(first & second) / math.sqrt(len(first) * len(second))


def agreement(texts: Sequence[str]) -> float:
    """The mean likeness of all pairs; 1 if there is no pair."""
    return fmean([likeness(a, b) for a, b in combinations(texts, 2)] or [1.0])
