"""Pieces of the Chat Completions format, in which the operator's own code talks to any model."""

from collections.abc import Mapping, Sequence
from typing import Any

from roster.calls import Prompt
from roster.protocols.wire import mapping, mappings, string

Json = dict[str, Any]
_BOOKKEEPING = ("n", "user", "store", "metadata", "seed", "parallel_tool_calls", "logprobs")


def messages_of(prompt: Prompt) -> list[Json]:
    """Return a prompt's conversation, without its system prompt."""
    return prompt.chat["messages"] if prompt.chat else [{"role": "user", "content": prompt.text}]


def portable_fields(prompt: Prompt) -> Json:
    """Return a request's fields for another API, less the messages and Chat's own bookkeeping."""
    left_out = ("messages", *_BOOKKEEPING)
    return {name: value for name, value in (prompt.chat or {}).items() if name not in left_out}


def text_of(content: object) -> str:
    """Return the text of a message's content, which is a string or a list of parts."""
    return string(content) or "".join(string(part.get("text")) for part in mappings(content))


def tool_call(id_: object, name: object, arguments: object) -> Json:
    return {"id": id_, "type": "function", "function": {"name": name, "arguments": arguments}}


def tool_calls_of(message: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """Return the id, function name and arguments of each of a message's tool calls."""
    calls = ((call, mapping(call.get("function"))) for call in mappings(message.get("tool_calls")))
    return [
        (string(c.get("id")), string(f.get("name")), string(f.get("arguments"))) for c, f in calls
    ]


def plain_form(message: Mapping[str, Any]) -> str:
    calls = (f"{name}({arguments})" for _, name, arguments in tool_calls_of(message))
    return "\n".join(filter(None, [text_of(message.get("content")), *calls]))


def choice(text: str, calls: Sequence[Json] = (), *, cut_off: bool = False) -> Json:
    message: Json = {"role": "assistant", "content": text or (None if calls else "")}
    finish = "length" if cut_off else "tool_calls" if calls else "stop"
    message |= {"tool_calls": list(calls)} if calls else {}
    return {"index": 0, "message": message, "finish_reason": finish}
