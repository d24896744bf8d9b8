"""A summary must be shorter than its source, cover it, and be prose in its own words."""

from matches.checks.copying import is_copy
from matches.checks.prose import is_prose
from matches.text import Text

FEWEST_WORDS = 20
LONGEST_RATIO = 1.2
LEAST_TOPICS = 0.2
LEAST_VOCABULARY = 0.12
VOCABULARY_COUNTED = 100


def fault(source: Text, answer: Text) -> str:
    length = len(answer.stems)
    if length < FEWEST_WORDS:
        return f"The summary has under {FEWEST_WORDS} words."
    if length > LONGEST_RATIO * len(source.stems):
        return "The summary is longer than the passage."
    if not _covers(source, answer):
        return "The summary covers too little of the passage."
    if is_copy(source, answer):
        return "The summary is copied from the passage."
    if not is_prose(source, answer):
        return "The summary is not written in sentences."
    return ""


def _covers(source: Text, answer: Text) -> bool:
    shared = source.content & answer.content
    counted = min(len(source.content), VOCABULARY_COUNTED)
    return (
        len(shared & source.topics) >= LEAST_TOPICS * len(source.topics)
        and len(shared) >= LEAST_VOCABULARY * counted
    )
