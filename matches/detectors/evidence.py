"""Finds the sentences of a source that a claim should be checked against."""

from collections.abc import Set

from matches.text import Text

MOST_SENTENCES = 3


def find_evidence(source: Text, claim: Set[str]) -> list[int]:
    """The sentences that together best cover the claim's content stems, the best first.

    Rare stems count for more. Weights are whole numbers so that sums, and hence ties, do not
    depend on the order in which a set gives its items.
    """
    wanted = source.content & claim
    gains = [0] * len(source.spans)
    _credit(gains, source, wanted, 1)
    chosen: list[int] = []
    while wanted:
        best = gains.index(max(gains))
        chosen.append(best)
        covered = wanted & source.sentence_sets[best]
        wanted -= covered
        if not wanted or len(chosen) == MOST_SENTENCES:
            break
        _credit(gains, source, covered, -1)
    return chosen


def _credit(gains: list[int], source: Text, tokens: Set[str], sign: int) -> None:
    for places in map(source.places.__getitem__, tokens):
        weight = sign * (100 + 600 // (len(places) + 1))
        for index in places:
            gains[index] += weight
