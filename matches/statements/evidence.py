"""Finds the facts of a passage that a statement should be checked against."""

from collections.abc import Sequence
from itertools import pairwise

from matches.statements.sources import Source
from matches.text import FRAMING

MOST_WORDS = 200
_SHARED_PAIR = 0.5
_COVERED = 0.3
"""What a word that is already covered is still worth."""
_NEIGHBOUR = 0.15


def find_evidence(source: Source, stems: Sequence[str], least_words: int = 0) -> list[int]:
    """The facts that hold all the statement's words that the passage has, the best first.

    Rare words count for more. Similar facts and neighbours then fill it up to `least_words`.
    """
    places, rarity, bulk = source.places, source.rarity, source.bulk
    wanted = {stem: rarity[stem] for stem in stems if stem in rarity}
    gains = {0: 0.0} if source.facts else {}
    for stem, weight in wanted.items():
        for index in places[stem]:
            gains[index] = gains.get(index, 0.0) + weight
    pairs = frozenset(pairwise(stems))
    for index in gains:
        gains[index] += _SHARED_PAIR * len(pairs & source.pairs[index])
    chosen: list[int] = []
    words = 0
    while (wanted or words < least_words) and words < MOST_WORDS:
        offered = set().union(*map(places.__getitem__, wanted)) or {
            i for i in gains.keys() - chosen if not _is_rival(source, i, chosen, stems)
        }
        if not offered:
            break
        best = -max([(gains[i] / bulk[i], -i) for i in offered])[1]
        chosen.append(best)
        words += len(source.stems[best])
        gain = gains[best]
        for stem in [stem for stem in wanted if best in places[stem]]:
            spent = (1 - _COVERED) * wanted.pop(stem)
            for index in places[stem]:
                gains[index] -= spent
        for index, share in ((best - 1, _NEIGHBOUR), (best + 1, _NEIGHBOUR / 2)):
            if 0 <= index < len(bulk):
                gains[index] = gains.get(index, 0.0) + share * gain
    return chosen


def extended(
    source: Source, evidence: Sequence[int], offered: Sequence[int], least_words: int
) -> list[int]:
    """Add the first facts `offered`: two of them, or as many as make up `least_words`."""
    chosen = list(evidence)
    for index in offered:
        words = sum(len(source.stems[each]) for each in chosen)
        if words >= least_words and len(chosen) >= len(evidence) + 2:
            break
        if index not in chosen:
            chosen.append(index)
    return chosen


def _is_rival(source: Source, index: int, chosen: list[int], stems: Sequence[str]) -> bool:
    """Whether the fact gives another number for what a chosen fact gives the statement's number.

    Two recipes may heat the oven differently, and a model that sees both finds a contradiction.
    """
    said = {stem for stem in stems if stem[0].isdigit()}
    own = set(source.stems[index])
    if not said or not said.isdisjoint(own) or not any(stem[0].isdigit() for stem in own):
        return False
    words = {stem for stem in own - FRAMING if not stem[0].isdigit()}
    return any(
        not said.isdisjoint(source.stems[other])
        and 2 * len(words.intersection(source.stems[other])) >= len(words)
        for other in chosen
    )
