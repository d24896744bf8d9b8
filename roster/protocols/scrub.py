"""Make an endpoint's words safe to store and show."""

import json
import math
import re
from base64 import b64encode
from typing import Any
from urllib.parse import quote

from roster.reasoning import strip_reasoning

MAX_ANSWER = 32_000
MAX_LINE = 300
HIDDEN = "[key]"

# Servers that want no key are given one like "x" or "none". Hiding that would garble answers.
_SHORTEST_SECRET = 6
_UNSTORABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
# A terminal obeys the first kind, and the second reorders the words around it.
_STEERING = re.compile(r"[\x80-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069]")


class Scrubber:
    """Hides the key after every step that could join its pieces, and before any cut."""

    def __init__(self, key: str = "") -> None:
        self._spellings = _spellings(key) if len(key) >= _SHORTEST_SECRET else []
        self._word = re.compile(rf"(?<!\w){re.escape(key)}(?!\w)") if key else None

    def answer(self, text: str) -> str:
        return self._hide(strip_reasoning(_storable(text)))[:MAX_ANSWER]

    def line(self, text: str, limit: int = MAX_LINE) -> str:
        plain = _STEERING.sub("", _storable(text))
        line = self._hide(" ".join(self._hide(plain).split()))
        if self._word and not self._spellings:
            line = self._word.sub(HIDDEN, line)
        return line if len(line) <= limit else line[: limit - 1] + "…"

    def data(self, value: Any) -> Any:
        """Clean every string in parsed JSON, and drop the numbers that JSON cannot hold."""
        if isinstance(value, dict):
            return {self.data(name): self.data(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self.data(each) for each in value]
        if isinstance(value, float) and not math.isfinite(value):
            return None
        return self._hide(_storable(value)) if isinstance(value, str) else value

    def _hide(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, HIDDEN)
        return text


def _storable(text: str) -> str:
    return text if text.isprintable() else _UNSTORABLE.sub("", text)


def _spellings(key: str) -> list[str]:
    escaped, raw = json.dumps(key)[1:-1], key.encode(errors="replace")
    encoded = quote(raw, safe=""), b64encode(raw).decode().rstrip("=")
    return list(dict.fromkeys([escaped.replace("/", "\\/"), escaped, *encoded, key]))
