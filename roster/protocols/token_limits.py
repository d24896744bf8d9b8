"""Fit a call's token limit to what its endpoint takes, going by the endpoint's rejections."""

import re

from roster.calls import DEFAULT_MAX_TOKENS, Prompt
from roster.protocols.wire import Fault, FaultKind

PROBE_TOKENS = 16
NAMES_LIMIT = re.compile(r"max_?(completion_|output_?|new_)?tokens|in the completion|output tokens")
OUT_OF_TOKENS_CLUE = "output limit was reached"
"""OpenAI can answer with a 400 in these words when the model only had room to think."""

_LEAST = 64
_USEFUL = 4096
_TOO_SMALL = re.compile(
    rf"{OUT_OF_TOKENS_CLUE}|too (small|low)|below.min|minimum|at least"
    r"|(must|should) be (greater|more|larger|higher|>)"
)
_TOO_LARGE = re.compile(r"too (large|high|long)|exceed|at most|maximum|less than|<=|context")
# The prompt and the answer share this many tokens: a model's context, or a minute's allowance.
_SHARED = re.compile(
    r"(?:context (?:length|window|size)(?: is| of)? \(?|max_model_len\D{0,30}|tpm\): limit "
    r"|tokens` must be <= |\d \+ \d{1,9} > )(\d{3,9})"
)
_AFFORDABLE = re.compile(r"can only afford (\d{1,9})")


class TokenLimits:
    """What one endpoint has said of its limits. It is not stored, because limits change."""

    def __init__(self) -> None:
        self._most_output = self._most_shared = 10**9

    def first(self, prompt: Prompt) -> int:
        """Return the limit to send. A prompt that may fill the context still gets a fair try."""
        room = max(self._most_shared - _most_tokens(prompt), min(self._most_shared // 4, _USEFUL))
        return min(prompt.token_limit, self._most_output, room)

    def after(self, fault: Fault, prompt: Prompt, sent: int) -> int | None:
        """Return the limit to try next, or None if another limit would not mend this fault."""
        clues = re.sub(r"(?<=\d),(?=\d{3})", "", fault.clues)
        if affordable := _AFFORDABLE.search(clues):  # OpenRouter reserves credit for the limit
            return int(affordable[1]) if _USEFUL <= int(affordable[1]) < sent else None
        shared, numbers = _SHARED.search(clues), list(map(int, re.findall(r"\d{3,9}", clues)))
        about_limit = shared or sent in numbers or NAMES_LIMIT.search(clues)
        if fault.kind is not FaultKind.REJECTED or not about_limit:
            return None
        too_small = _TOO_SMALL.search(clues)
        if too_small and sent == prompt.max_tokens == PROBE_TOKENS:
            return DEFAULT_MAX_TOKENS
        if OUT_OF_TOKENS_CLUE in clues or (too_small and not _TOO_LARGE.search(clues)):
            return None
        if shared:
            self._most_shared = int(shared[1])
            lower = self.first(prompt)
        else:
            # Dates and ids hold numbers too, but only a limit is likely to be round.
            named = (n for n in numbers if 256 <= n < sent)
            lower = max(named, key=lambda n: (n % 8 == 0, n), default=sent // 2) // 8 * 8
            # A small number may be only the room that this one prompt left.
            self._most_output = min(self._most_output, max(lower, _USEFUL))
        lower = lower if lower < sent else sent // 2
        return lower if lower >= _LEAST else None


def _most_tokens(prompt: Prompt) -> int:
    return len((prompt.system + prompt.text).encode(errors="replace")) // 3 + _LEAST
