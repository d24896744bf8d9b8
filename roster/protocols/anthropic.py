"""Anthropic's Messages, and the servers that imitate it."""

import json
from typing import Any

from roster.calls import Prompt, Target
from roster.protocols import chat
from roster.protocols.errors import read_error
from roster.protocols.failures import Failure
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
    parsed,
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
        body: dict[str, Any] = {"model": target.model, "max_tokens": limit, "messages": messages}
        if prompt.chat:
            body |= _translated(prompt)
        if prompt.system:
            body["system"] = prompt.system
        if effort := prompt.parameters.get("reasoning_effort"):
            body["output_config"] = body.get("output_config", {}) | {"effort": effort}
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
    failure = f"{Failure.REFUSED}." if stop == "refusal" else ""
    cut_off = stop in ("max_tokens", "model_context_window_exceeded")
    calls = [
        chat.tool_call(block.get("id"), block.get("name"), json.dumps(block.get("input")))
        for block in mappings(content)
        if block.get("type") == "tool_use"
    ]
    choices = [chat.choice(text, calls, cut_off=cut_off)]
    return Completion(text, counts, model, thinking, failure, cut_off=cut_off, choices=choices)


def _translated(prompt: Prompt) -> dict[str, Any]:
    """Put a Chat Completions request in this API's terms. Unknown fields go as they are."""
    fields = chat.portable_fields(prompt)
    fields["messages"] = [_message(each) for each in chat.messages_of(prompt)]
    if tools := fields.get("tools"):
        fields["tools"] = [_tool(mapping(tool.get("function"))) for tool in mappings(tools)]
    if isinstance(choice := fields.get("tool_choice"), dict):
        fields["tool_choice"] = {"type": "tool", **mapping(choice.get("function"))}
    elif choice:
        fields["tool_choice"] = {"type": "any" if choice == "required" else choice}
    if stop := fields.pop("stop", None):
        fields["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    form = mapping(mapping(fields.pop("response_format", None)).get("json_schema"))
    output = {
        "effort": fields.pop("reasoning_effort", None),
        "format": form and {"type": "json_schema", "schema": form.get("schema")},
    }
    output = {name: value for name, value in output.items() if value}
    return fields | ({"output_config": output} if output else {})


def _tool(function: dict[str, Any]) -> dict[str, Any]:
    named = {name: function[name] for name in ("name", "description") if function.get(name)}
    return named | {"input_schema": function.get("parameters") or {"type": "object"}}


def _message(message: dict[str, Any]) -> dict[str, Any]:
    """Translate one message. The API joins neighbours of the same role itself."""
    text = chat.text_of(message.get("content"))
    if message.get("role") == "tool":
        result = {
            "type": "tool_result",
            "tool_use_id": message.get("tool_call_id"),
            "content": text,
        }
        return {"role": "user", "content": [result]}
    uses = [
        {"type": "tool_use", "id": id_, "name": name, "input": mapping(parsed(arguments))}
        for id_, name, arguments in chat.tool_calls_of(message)
    ]
    said = [{"type": "text", "text": text}] if text else []
    role = "assistant" if message.get("role") == "assistant" else "user"
    return {"role": role, "content": [*said, *uses] if uses else text}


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
