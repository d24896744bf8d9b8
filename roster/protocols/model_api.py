"""What the APIs of model servers share: a request is adjusted to what the server objects to."""

import re
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from roster.calls import Prompt, Target
from roster.protocols.failures import Failure, cut_off_failure
from roster.protocols.token_limits import NAMES_LIMIT, OUT_OF_TOKENS_CLUE, TokenLimits
from roster.protocols.transport import Transport
from roster.protocols.wire import Completion, Fault, FaultKind
from roster.reasoning import strip_reasoning

_MOST_ADJUSTMENTS = 16
# Further on, a server may be quoting the request, in which any word can occur.
_COMPLAINT_LENGTH = 300
_SPELLINGS = {"max_tokens": NAMES_LIMIT.pattern, "reasoning_effort": "reasoning|effort|thinking"}


class ModelApi(ABC):
    """Calls one model server. Only adjustments that led to a completion become quirks."""

    def __init__(self) -> None:
        self._limits = TokenLimits()

    @abstractmethod
    async def send(
        self, http: Transport, target: Target, prompt: Prompt, limit: int, quirks: set[str]
    ) -> Completion:
        """Make one request, or raise its Fault."""

    def remedy(self, fault: Fault, prompt: Prompt, tried: set[str]) -> str | None:
        """Return a quirk that has not been tried and might mend the fault."""
        return None

    async def exchange(
        self, http: Transport, target: Target, prompt: Prompt, quirks: set[str]
    ) -> Completion:
        tried, limit = set(quirks), self._limits.first(prompt)
        for _ in range(_MOST_ADJUSTMENTS):
            try:
                completion = await self.send(http, target, prompt, limit, tried)
            except Fault as fault:
                if quirk := self.remedy(fault, prompt, tried):
                    tried.add(quirk)
                elif adjusted := self._limits.after(fault, prompt, limit):
                    limit = adjusted
                elif OUT_OF_TOKENS_CLUE in fault.clues:
                    return _explained(Completion(cut_off=True), prompt, limit)
                else:
                    raise _blamed(fault, prompt) from None
            else:
                quirks |= tried
                return _explained(completion, prompt, limit)
        raise Fault(FaultKind.REJECTED, f"{Failure.REJECTED}, however it was adjusted.")


def complains_of(fault: Fault, pattern: str) -> bool:
    complaint = fault.clues[:_COMPLAINT_LENGTH]
    return fault.kind is FaultKind.REJECTED and bool(re.search(pattern, complaint))


def sampling(prompt: Prompt, quirks: set[str]) -> dict[str, Any]:
    """Return the `temperature` and `top_p` to send."""
    wished = prompt.temperature is not None and "no_temperature" not in quirks
    chosen = {k: v for k, v in prompt.parameters.items() if k in ("temperature", "top_p")}
    return ({"temperature": prompt.temperature} if wished else {}) | chosen


def with_extra_body(body: dict[str, Any], prompt: Prompt) -> dict[str, Any]:
    """Add the owner's extra fields. A table of ours, such as `reasoning`, keeps its keys."""
    for name, value in prompt.parameters.get("extra_body", {}).items():
        both_tables = isinstance(value, dict) and isinstance(body.get(name), dict)
        body[name] = body[name] | value if both_tables else value
    return body


def _explained(completion: Completion, prompt: Prompt, limit: int) -> Completion:
    """Name the limit in a reply that it cut off, and in a warning if the owner chose another."""
    if completion.cut_off and not completion.failure:
        failure = cut_off_failure(strip_reasoning(completion.text), limit)
        if 0 < (written := completion.counts.output) < limit // 2:
            failure += f" It stopped after {written} tokens, so the server has a limit of its own."
        completion = replace(completion, failure=failure)
    if limit < prompt.parameters.get("max_tokens", 0):
        lowered = f"The endpoint refuses max_tokens = {prompt.token_limit}, so less is asked for."
        completion = replace(completion, warnings=(lowered,))
    return completion


def _blamed(fault: Fault, prompt: Prompt) -> Fault:
    """Turn a rejection that names one of the owner's settings into a fault for the owner."""
    for name in [*prompt.parameters, *prompt.parameters.get("extra_body", ())]:
        # A prompt that is too long is the task's doing, though the message names the limit.
        too_long = name == "max_tokens" and re.search("context|too l|exceed", fault.clues)
        pattern = _SPELLINGS.get(name) or rf"\b{re.escape(name.lower())}\b"
        if not too_long and complains_of(fault, pattern):
            return Fault(FaultKind.OWNER, f"The endpoint refused the setting {name}. {fault}")
    return fault
