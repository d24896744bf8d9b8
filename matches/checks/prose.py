"""Tells sentences from a list or a jumble of the source's words."""

from matches.checks.salad import LEAST_LOG_ODDS, prose_log_odds
from matches.text import FUNCTION_WORDS, Text, bigrams

FUNCTION_SHARE = (0.08, 0.60)
LEAST_KEPT_PAIRS = 0.27
LEAST_KEPT_WITHOUT_NEW_WORDS = 0.6
NEW_WORD_CREDIT = 3
FLUENT = 3.0
"""These log-odds of being prose outweigh the test for a jumble."""
OWN_WORDS = 0.2
"""A text with this share of new words is no mere rearrangement. The detector judges those."""


def is_prose(source: Text, answer: Text) -> bool:
    if _is_list(answer):
        return False
    if _new_share(source, answer) >= OWN_WORDS:
        return True
    # A terse writer parts many of the source's words too, but joins them in natural ways.
    odds = prose_log_odds(source, answer)
    return odds >= FLUENT or (odds >= LEAST_LOG_ODDS and not is_jumble(source, answer))


def _new_share(source: Text, answer: Text) -> float:
    """Each word counts once, so that a repeated frame around keywords is not a retelling."""
    return len(answer.meaningful - source.vocabulary) / max(len(answer.meaningful), 1)


def _is_list(answer: Text) -> bool:
    low, high = FUNCTION_SHARE
    share = sum(map(FUNCTION_WORDS.__contains__, answer.stems)) / len(answer.stems)
    return not low <= share <= high


def is_jumble(source: Text, answer: Text) -> bool:
    """A writer who parts the source's words from their neighbours needs new words to do it."""
    known = int.from_bytes(bytes(map(source.vocabulary.__contains__, answer.stems)))
    known_pairs = max((known & known >> 8).bit_count(), 1)
    kept = sum(map(source.bigrams.__contains__, bigrams(answer.stems))) / known_pairs
    new = _new_share(source, answer)
    least = max(LEAST_KEPT_PAIRS, LEAST_KEPT_WITHOUT_NEW_WORDS - NEW_WORD_CREDIT * new)
    return kept < least
