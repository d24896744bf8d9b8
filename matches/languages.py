"""Tells English from other languages, which the checks and the English detectors cannot judge."""

import re
from functools import lru_cache

from matches.text import FUNCTION_WORDS, words

_SAMPLE = 4000
"""Characters."""
_SURELY_ENGLISH = 0.25
"""The share of English function words that no other language reaches."""
_FEWEST_WORDS = 8
_LATIN = re.compile(r"[a-zA-Z]")


@lru_cache(maxsize=512)
def is_english(text: str) -> bool:
    """A text in Latin letters with too little prose to tell, such as a table, counts as English."""
    said = [word for word in words(text[:_SAMPLE]) if not word[0].isdigit()]
    if sum(map(bool, map(_LATIN.match, said))) < len(said) / 2:
        return False
    running = [word for word in said if word.islower()]
    common = sum(word in FUNCTION_WORDS for word in running)
    if len(running) < _FEWEST_WORDS or common >= _SURELY_ENGLISH * len(running):
        return True
    import py3langid  # slow to load, and English prose never needs it

    return bool(py3langid.classify(" ".join(re.findall(r"[^\W\d_]+", text[:_SAMPLE])))[0] == "en")
