"""Finds the sentences of a source that a claim should be checked against."""

from collections.abc import Set

from matches.text import Text

MOST_SENTENCES = 3


def find_evidence(source: Text, claim: Set[str]) -> list[int]:
    """The sentences that together best cover the claim's content stems, the best first.

    Rare stems count for more. Weights are whole numbers so that sums, and hence ties, do not
    depend on the order in which a set gives its items.
    """
    places = source.places
    wanted = source.content & claim
    gains = [0] * len(source.spans)
    for token in wanted:
        weight = _weight(places[token])
        for index in places[token]:
            gains[index] += weight
    chosen: list[int] = []
    while wanted and len(chosen) < MOST_SENTENCES:
        best = gains.index(max(gains))
        chosen.append(best)
        covered = wanted & source.sentence_sets[best]
        wanted -= covered
        for token in covered if wanted else ():
            weight = _weight(places[token])
            for index in places[token]:
                gains[index] -= weight
    return chosen


def _weight(places: list[int]) -> int:
    return 100 + 600 // (len(places) + 1)
