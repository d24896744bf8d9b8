"""Anthropic's Messages, and the servers that imitate it."""

from typing import Any

from roster.calls import Prompt, Target
from roster.protocols.errors import read_error
from roster.protocols.transport import Transport
from roster.protocols.urls import MESSAGES_PATH, provider_of
from roster.protocols.wire import (
    OUT_OF_TOKENS,
    Completion,
    Counts,
    Response,
    bearer,
    count,
    mapping,
    mappings,
    string,
)

_VERSION = "2026-10-21"
_IMITATED_VERSION = "2023-06-01"


async def exchange(http: Transport, target: Target, prompt: Prompt, quirks: set[str]) -> Completion:
    """No temperature is sent: the API rejects one, and samples without it."""
    body = {
        "model": target.model,
        "max_tokens": prompt.max_tokens,
        "messages": [{"role": "user", "content": prompt.text}],
    }
    if prompt.system:
        body["system"] = prompt.system
    url = target.url.removesuffix(MESSAGES_PATH) + MESSAGES_PATH
    return read(await http.post(url, headers_for(target), body))


def headers_for(target: Target) -> dict[str, str]:
    """Anthropic gets what its own SDK sends. Imitators differ in where they look for the key."""
    provider = provider_of(target.url)
    if provider and provider.protocol == "anthropic":
        return {"anthropic-version": _VERSION, **bearer(target.key)}
    key = {"x-api-key": target.key} if target.key else {}
    return {"anthropic-version": _IMITATED_VERSION, **key, **bearer(target.key)}


def read(response: Response) -> Completion:
    """Return the completion in a response, or raise its Fault."""
    data = mapping(response.json())
    error, content = data.get("error"), data.get("content")
    if error or response.status >= 300 or not isinstance(content, list):
        return read_error(response, error or data.get("detail") or data)
    text, thinking = _joined(content, "text"), _joined(content, "thinking")
    counts = _counts(mapping(data.get("usage")))
    failure = _failure(text, data.get("stop_reason"))
    return Completion(text, counts, string(data.get("model")), thinking, failure)


def _joined(content: object, kind: str) -> str:
    return "".join(string(b.get(kind)) for b in mappings(content) if b.get("type") == kind)


def _failure(text: str, stop: object) -> str:
    if stop == "refusal":
        return "The model refused."
    if stop in ("max_tokens", "model_context_window_exceeded") and not text.strip():
        return OUT_OF_TOKENS
    return ""


def _counts(usage: dict[str, Any]) -> Counts:
    """Here, unlike at OpenAI, `input_tokens` leaves out both cache counts."""
    read = count(usage.get("cache_read_input_tokens"))
    written = count(usage.get("cache_creation_input_tokens"))
    return Counts(
        input=count(usage.get("input_tokens")) + read + written,
        output=count(usage.get("output_tokens")),
        cache_read=read,
        cache_write=written,
    )
