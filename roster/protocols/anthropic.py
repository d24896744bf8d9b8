"""Anthropic's Messages, and the servers that imitate it."""

from typing import Any

from roster.calls import Prompt, Target
from roster.protocols.errors import read_error
from roster.protocols.model_api import ModelApi, with_extra_body
from roster.protocols.providers import provider_of
from roster.protocols.transport import Transport
from roster.protocols.urls import MESSAGES_PATH
from roster.protocols.wire import (
    Completion,
    Counts,
    Response,
    bearer,
    billed,
    count,
    mapping,
    mappings,
    string,
)

_VERSION = "2026-10-21"
_EARLIER_VERSION = "2023-06-01"
_SAMPLING = ("temperature", "top_p", "top_k")
"""The current version has none of these parameters."""


class Anthropic(ModelApi):
    async def send(
        self, http: Transport, target: Target, prompt: Prompt, limit: int, quirks: set[str]
    ) -> Completion:
        """Send the prompt without the strategy's temperature, as the API samples anyway."""
        messages = [{"role": "user", "content": prompt.text}]
        body = {"model": target.model, "max_tokens": limit, "messages": messages}
        if prompt.system:
            body["system"] = prompt.system
        if effort := prompt.parameters.get("reasoning_effort"):
            body["output_config"] = {"effort": effort}
        body |= {name: value for name, value in prompt.parameters.items() if name in _SAMPLING}
        body = with_extra_body(body, prompt)
        headers = headers_for(target, sampling=any(name in body for name in _SAMPLING))
        url = target.url.removesuffix(MESSAGES_PATH) + MESSAGES_PATH
        return read(await http.post(url, headers, body))


def headers_for(target: Target, *, sampling: bool = False) -> dict[str, str]:
    """Give Anthropic what its SDK sends. Imitators differ in where they look for the key."""
    provider = provider_of(target.url)
    if provider and provider.protocol == "anthropic" and not sampling:
        return {"anthropic-version": _VERSION, **bearer(target.key)}
    key = {"x-api-key": target.key} if target.key else {}
    return {"anthropic-version": _EARLIER_VERSION, **key, **bearer(target.key)}


def read(response: Response) -> Completion:
    """Return the completion in a response, or raise its Fault."""
    data = mapping(response.json())
    error, content = data.get("error"), data.get("content")
    if error or response.status >= 300 or not isinstance(content, list):
        return read_error(response, error or data.get("detail") or data)
    text, thinking = _joined(content, "text"), _joined(content, "thinking")
    counts = _counts(mapping(data.get("usage")))
    stop, model = data.get("stop_reason"), string(data.get("model"))
    failure = "The model refused." if stop == "refusal" else ""
    cut_off = stop in ("max_tokens", "model_context_window_exceeded")
    return Completion(text, counts, model, thinking, failure, cut_off=cut_off)


def _joined(content: object, kind: str) -> str:
    return "".join(string(b.get(kind)) for b in mappings(content) if b.get("type") == kind)


def _counts(usage: dict[str, Any]) -> Counts:
    """Here, unlike at OpenAI, `input_tokens` leaves out both cache counts."""
    read = count(usage.get("cache_read_input_tokens"))
    written = count(usage.get("cache_creation_input_tokens"))
    return Counts(
        input=count(usage.get("input_tokens")) + read + written,
        output=count(usage.get("output_tokens")),
        cache_read=read,
        cache_write=written,
        usd=billed(usage),
    )
