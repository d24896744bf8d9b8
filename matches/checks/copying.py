"""Tells a copy of the source, however it is disguised, from a retelling.

Every share is of the *borrowed* words: the answer's content words that the source has too.
So filler and replaced words cannot dilute a copy. Together the limits reject under 1% of real
summaries.
"""

from collections.abc import Sequence
from itertools import compress

from matches.text import Text, analyse_answer, analyse_source, bigrams, trigrams

MOST_IN_ORDER = 0.94
MOST_IN_PHRASES = 0.98
MOST_IN_LONG_RUNS = 0.55
MOST_VERBATIM = 0.8
LONG_RUN = 18
VERBATIM_RUN = 12
SHOWN_RUN = 5


def is_copy(source: Text, said: Sequence[str]) -> bool:
    borrowed = bytes(map(source.meaningful.__contains__, said))
    if _share_in_order(source, list(compress(said, borrowed))) > MOST_IN_ORDER:
        return True
    counted = _flags(borrowed)
    shared = _flags(bytes(map(source.trigrams.__contains__, trigrams(said))))
    return (
        _share_in_runs(shared, 3, counted) > MOST_IN_PHRASES
        or _share_in_runs(shared, LONG_RUN, counted) > MOST_IN_LONG_RUNS
    )


def is_verbatim(source: Text, said: Sequence[str]) -> bool:
    """The test for a copy outside English, where function words cannot be told from the rest."""
    return copied_stems(source.raw, said, VERBATIM_RUN) > MOST_VERBATIM


def copied_share(source: str, answer: str) -> float:
    return copied_stems(source, analyse_answer(answer).stems)


def copied_stems(source: str, said: Sequence[str], run: int = SHOWN_RUN) -> float:
    """The share of all the stems `said` that lie in a copied run of that many words."""
    if len(said) < run:
        return 0.0
    shared = _flags(bytes(map(analyse_source(source).trigrams.__contains__, trigrams(said))))
    return _share_in_runs(shared, run, _flags(b"\1" * len(said)))


def _share_in_order(source: Text, borrowed: list[str]) -> float:
    """The share that come right after the one before, or next but one, in the source too."""
    return sum(map(source.steps.__contains__, bigrams(borrowed))) / max(len(borrowed) - 1, 1)


def _flags(truths: bytes) -> int:
    """A number with a byte for each word, so that one shift moves all of them along."""
    return int.from_bytes(truths, "little")


def _share_in_runs(shared_trigrams: int, length: int, counted: int) -> float:
    """The share of the `counted` words that lie in a copied run of `length` words."""
    starts = shared_trigrams
    for offset in range(1, length - 2):
        starts &= shared_trigrams >> 8 * offset
    inside = 0
    for offset in range(length):
        inside |= starts << 8 * offset
    return (inside & counted).bit_count() / max(counted.bit_count(), 1)
