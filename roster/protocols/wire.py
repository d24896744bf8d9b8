"""What one attempt at a call can come to. Nothing in here has been cleaned or checked yet."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from roster.calls import Decision

MAX_COUNT = 5_000_000
"""More tokens than any model reads or writes in one call."""
_MOST_USD = 1000


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    """The headers, which are looked up by lower-case name."""
    text: str
    path: str = ""
    """The path of the URL that was called."""

    def json(self) -> Any:
        """Parse the body, less the one-item array that Gemini adds. Bad JSON gives None."""
        data = parsed(self.text)
        return data[0] if isinstance(data, list) and len(data) == 1 else data


@dataclass(frozen=True, slots=True)
class Counts:
    """Tokens as the endpoint reported them, with 0 for what it did not."""

    input: int = 0
    output: int = 0
    total: int = 0
    cache_read: int = 0
    cache_write: int = 0
    usd: float | None = None


@dataclass(frozen=True, slots=True)
class Completion:
    """The endpoint dealt with the prompt, if only by declining it."""

    text: str = ""
    counts: Counts = Counts()
    model: str = ""
    aside: str = ""
    """What it wrote besides the answer, such as reasoning, which is paid for too."""
    failure: str = ""
    calls: int = 1
    decision: Decision | None = None
    uncounted: bool = False
    cut_off: bool = False
    """Whether the model was stopped by a token limit."""
    warnings: tuple[str, ...] = ()
    choices: Sequence[dict[str, Any]] = ()
    """The reply in the form of Chat Completions, with any tool calls."""


class FaultKind(Enum):
    OWNER = auto()
    """The key, the credit, the address or a setting is at fault."""
    LIMITED = auto()
    """There were too many calls, ours or everyone's."""
    TRANSIENT = auto()
    """The network or the server failed, or the reply was unreadable."""
    MISSING = auto()
    """Nothing serves this URL or model, which a gateway also says during an outage."""
    REJECTED = auto()
    """The endpoint will not take this request."""
    TIMEOUT = auto()


class Fault(Exception):
    """An attempt brought no completion."""

    def __init__(
        self, kind: FaultKind, message: str, *, retry_after: float = 0.0, clues: str = ""
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.clues = clues
        """The endpoint's own labels and message, in lower case."""


_DECODER = json.JSONDecoder(strict=False)


def parsed(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def count(value: object) -> int:
    """Return `value` if it is a believable number of tokens, or else 0."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return 0
    return int(value) if 0 <= value <= MAX_COUNT and value == int(value) else 0


def billed(usage: dict[str, Any]) -> float | None:
    """Return OpenRouter's `cost`. With the owner's own provider key, that provider bills too."""
    amounts: list[Any] = [usage.get("cost")]
    if usage.get("is_byok"):
        amounts.append(mapping(usage.get("cost_details")).get("upstream_inference_cost"))
    believable = all(type(each) in (int, float) and 0 <= each <= _MOST_USD for each in amounts)
    return float(sum(amounts)) if believable else None


def openai_counts(usage: dict[str, Any], input_key: str, output_key: str) -> Counts:
    """Read the usage of either of OpenAI's APIs, which differ only in those two names."""
    details = mapping(usage.get(f"{input_key}_details"))
    return Counts(
        input=count(usage.get(input_key)),
        output=count(usage.get(output_key)),
        total=count(usage.get("total_tokens")),
        cache_read=count(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")),
        cache_write=count(details.get("cache_write_tokens")),
        usd=billed(usage),
    )
