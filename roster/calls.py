"""What goes to an endpoint and what comes back, whatever the protocol."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Action = Literal["answer", "score", "revise", "end"]

DEFAULT_MAX_TOKENS = 25_000
"""The room that OpenAI advises for reasoning and answer together."""


@dataclass(frozen=True, slots=True)
class Target:
    """An endpoint as the client needs it, with its key in the clear."""

    protocol: str
    url: str
    model: str
    key: str = field(default="", repr=False)
    trusted: bool = False
    """Whether it is the operator's own, so that it may be private and its counts are believed."""
    allowed_hosts: frozenset[str] = frozenset()
    """Hosts that the operator lets an untrusted endpoint use, private and without HTTPS."""
    quirks: frozenset[str] = frozenset()
    """What earlier calls showed that this endpoint needs, such as another parameter name."""


@dataclass(frozen=True, slots=True)
class Prompt:
    """One call's input. `max_tokens` and `temperature` are the strategy's wishes."""

    text: str
    system: str = ""
    max_tokens: int = DEFAULT_MAX_TOKENS
    temperature: float | None = None
    """The temperature is left out where it is refused. Without one, a local model is greedy."""
    seed: int = 0
    """The seed of a local model's sampling. Remote endpoints are not sent it."""
    turn: Mapping[str, object] | None = field(default=None, hash=False)
    """What a `mashq` endpoint is sent in place of `text`, which it includes."""
    parameters: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The owner's `temperature`, `top_p`, `max_tokens`, `reasoning_effort` and `extra_body`.

    They override the strategy's wishes, and an endpoint that refuses one stalls the agent.
    """
    chat: Mapping[str, Any] | None = field(default=None, hash=False)
    """The rest of a Chat Completions request from the operator's code: `messages`, `tools` and so
    on. It is sent in place of `text`, which is its plain form."""

    @property
    def whole_text(self) -> str:
        """The system prompt and the text as one message, for endpoints with no system role."""
        return f"{self.system}\n\n{self.text}" if self.system else self.text

    @property
    def digest(self) -> str:
        parts = [self.system, self.max_tokens, self.temperature, self.chat]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def token_limit(self) -> int:
        return int(self.parameters.get("max_tokens", self.max_tokens))


@dataclass(frozen=True, slots=True)
class Usage:
    """The tokens of a call. `input` includes both cache counts, and `output` includes reasoning."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output


@dataclass(frozen=True, slots=True)
class Decision:
    """What a `mashq` endpoint wants done with its text. `protocols.turns.Move` explains each."""

    action: Action = "answer"
    task: int | None = None
    accept: float | None = None
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Reply:
    """The outcome of one prompt, retries included, with what the agent is charged for it."""

    text: str
    usage: Usage
    seconds: float
    calls: int = 1
    estimated: bool = False
    """The token counts are ours, because the endpoint gave none or too few."""
    model: str = ""
    """The model that the endpoint says answered."""
    failure: str = ""
    """Why there is no answer, in words for the owner; empty if there is one."""
    errors: tuple[str, ...] = ()
    """One line for each attempt that failed on the way."""
    decision: Decision | None = None
    """The move of a `mashq` endpoint, if it could be read."""
    warnings: tuple[str, ...] = ()
    """What the owner should know about a call that did not fail, such as a lowered limit."""
    billed_usd: float | None = None
    """The dollars that a metered endpoint says it charged."""
    uncounted: bool = False
    """Whether an agent wrote this without saying how many calls of its own it made."""
    choices: tuple[dict[str, Any], ...] = field(default=(), hash=False)
    """The reply to a prompt with `chat`, in the form of Chat Completions."""
    request: str = ""
    """The `digest` of a prompt with `chat`, by which a resumed run finds this reply."""

    @classmethod
    def without_call(cls, text: str = "", failure: str = "") -> "Reply":
        """Make a reply that took no call, and so costs nothing."""
        return cls(text, Usage(), 0.0, calls=0, failure=failure)


Bill = Callable[[Reply], None]
"""Is told of spending that no reply carries: a probe of ours, or a call that was cancelled."""


class Stalled(Exception):
    """The endpoint cannot answer anything now, so its runs wait and nothing counts against it."""

    def __init__(self, reason: str, *, needs_owner: bool = False) -> None:
        super().__init__(reason)
        self.attempts: Reply | None = None
        """The attempts that failed before the stall, with the likely cost of any timeouts."""
        self.needs_owner = needs_owner
        """Waiting will not help: the key, credit, address or a setting must be put right."""
