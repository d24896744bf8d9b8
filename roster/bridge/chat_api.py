"""Chat Completions as the bridge serves it: a request becomes a Prompt, and a Reply a response."""

import json
import time
from collections.abc import Iterator
from itertools import takewhile
from typing import Any
from uuid import uuid4

from roster.calls import DEFAULT_MAX_TOKENS, Prompt, Reply
from roster.errors import Refused
from roster.protocols import chat
from roster.protocols.chat import Json
from roster.protocols.wire import count, mapping, mappings

_NOT_FORWARDED = (
    "model",
    "stream",
    "stream_options",
    "temperature",
    "max_tokens",
    "max_completion_tokens",
)


def read(body: Json) -> Prompt:
    messages = mappings(body.get("messages"))
    system = list(takewhile(lambda each: each.get("role") in ("system", "developer"), messages))
    if len(system) == len(messages):
        system = system[:-1]  # a request may be one system message, and then that is its text
    if not (rest := messages[len(system) :]):
        raise Refused("messages must be a list of at least one message.")
    lines = [f"{each.get('role')}: {chat.plain_form(each)}" for each in rest]
    tools = [json.dumps(body["tools"])] if body.get("tools") else []
    fields = {k: v for k, v in body.items() if k not in _NOT_FORWARDED and v not in (None, [])}
    limit = count(body.get("max_completion_tokens") or body.get("max_tokens"))
    return Prompt(
        text="\n\n".join(tools + (lines if len(rest) > 1 else [chat.plain_form(rest[0])])),
        system="\n\n".join(chat.text_of(each.get("content")) for each in system),
        max_tokens=limit or DEFAULT_MAX_TOKENS,
        temperature=body.get("temperature"),
        chat=fields | {"messages": rest},
    )


def write(reply: Reply, body: Json) -> Json:
    usage = reply.usage
    return {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": reply.model or body.get("model"),
        "choices": reply.choices or [chat.choice(reply.text)],
        "usage": {
            "prompt_tokens": usage.input,
            "completion_tokens": usage.output,
            "total_tokens": usage.total,
            "prompt_tokens_details": {"cached_tokens": usage.cache_read},
        },
    }


def events(whole: Json, body: Json) -> Iterator[str]:
    """Send a finished reply as a stream, with each choice in one chunk."""
    head = whole | {"object": "chat.completion.chunk", "usage": None}
    chunks: list[Any] = []
    for index, choice in enumerate(whole["choices"]):
        delta = {"role": "assistant"} | mapping(choice.get("message"))
        if calls := mappings(delta.get("tool_calls")):
            delta["tool_calls"] = [call | {"index": n} for n, call in enumerate(calls)]
        ending = {"delta": {}, "finish_reason": choice.get("finish_reason")}
        for part in ({"delta": delta, "finish_reason": None}, ending):
            chunks.append(head | {"choices": [{"index": index, **part}]})
    if mapping(body.get("stream_options")).get("include_usage"):
        chunks.append(head | {"choices": [], "usage": whole["usage"]})
    yield from (f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    yield "data: [DONE]\n\n"
