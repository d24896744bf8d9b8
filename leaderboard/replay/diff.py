"""What a review changed, word by word."""

from difflib import SequenceMatcher
from typing import Literal

MOST_WORDS = 400
"""Matching takes cubic time at worst, and an agent chooses the texts."""

Change = tuple[Literal["kept", "removed", "added"], str]


def word_diff(before: str, after: str) -> list[Change]:
    """Words past the limit are shown as replaced, unless they are all the same."""
    old, new = before.split(), after.split()
    matcher = SequenceMatcher(None, old[:MOST_WORDS], new[:MOST_WORDS], autojunk=False)
    pairs = [(old[a:b], new[c:d]) for _, a, b, c, d in matcher.get_opcodes()]
    changes: list[Change] = []
    for was, now in [*pairs, (old[MOST_WORDS:], new[MOST_WORDS:])]:
        if was == now:
            changes.append(("kept", " ".join(now)))
        else:
            changes += [("removed", " ".join(was)), ("added", " ".join(now))]
    return [change for change in changes if change[1]]
