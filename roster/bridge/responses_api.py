"""The Responses API as the bridge serves it, by way of Chat Completions. It keeps no state."""

import json
import time
from collections.abc import Iterator
from uuid import uuid4

from roster.bridge import chat_api
from roster.calls import Prompt, Reply
from roster.errors import Refused
from roster.protocols import chat
from roster.protocols.chat import Json
from roster.protocols.wire import mapping, mappings, string

_SHARED = ("temperature", "top_p", "parallel_tool_calls")


def read(body: Json) -> Prompt:
    if body.get("previous_response_id") or body.get("conversation"):
        raise Refused("The bridge stores no responses: send the whole conversation as input.")
    tools, choice = mappings(body.get("tools")), body.get("tool_choice")
    if any(tool.get("type") != "function" for tool in tools):
        raise Refused("The bridge takes only function tools, since it cannot meter the others.")
    form = mapping(mapping(body.get("text")).get("format"))
    return chat_api.read(
        {name: body.get(name) for name in _SHARED}
        | {
            "messages": _messages(body),
            "max_tokens": body.get("max_output_tokens"),
            "reasoning_effort": mapping(body.get("reasoning")).get("effort"),
            "tools": [_nested(tool) for tool in tools],
            "tool_choice": _nested(choice) if isinstance(choice, dict) else choice,
            "response_format": _nested(form) if form else None,
        }
    )


def _nested(flat: Json) -> Json:
    """Chat Completions nests a thing's fields under the name of its type."""
    kind, fields = string(flat.get("type")), {k: v for k, v in flat.items() if k != "type"}
    return {"type": kind} | ({kind: fields} if fields else {})


def _messages(body: Json) -> list[Json]:
    given, instructions = body.get("input"), body.get("instructions")
    messages: list[Json] = [{"role": "system", "content": instructions}] if instructions else []
    for item in [{"role": "user", "content": given}] if string(given) else mappings(given):
        if item.get("type") == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            call = chat.tool_call(item.get("call_id"), item.get("name"), item.get("arguments"))
            messages[-1].setdefault("tool_calls", []).append(call)
        elif item.get("type") == "function_call_output":
            text = chat.text_of(item.get("output"))
            messages.append({"role": "tool", "tool_call_id": item.get("call_id"), "content": text})
        elif "role" in item:
            messages.append({"role": item["role"], "content": chat.text_of(item.get("content"))})
    return messages


def write(reply: Reply, body: Json) -> Json:
    choice, usage = (reply.choices or [chat.choice(reply.text)])[0], reply.usage
    message = mapping(choice.get("message"))
    output: list[Json] = [
        {
            "type": "function_call",
            "id": f"fc_{id_}",
            "call_id": id_,
            "name": name,
            "arguments": args,
        }
        for id_, name, args in chat.tool_calls_of(message)
    ]
    if (text := chat.text_of(message.get("content"))) or not output:
        parts = [{"type": "output_text", "text": text, "annotations": []}]
        said = {
            "type": "message",
            "id": f"msg_{uuid4().hex}",
            "role": "assistant",
            "content": parts,
        }
        output.insert(0, said)
    stopped = {"length": "max_output_tokens", "content_filter": "content_filter"}
    reason = stopped.get(string(choice.get("finish_reason")))
    return {
        "id": f"resp_{uuid4().hex}",
        "object": "response",
        "created_at": int(time.time()),
        "model": reply.model or body.get("model"),
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": [item | {"status": "completed"} for item in output],
        "tools": body.get("tools") or [],
        "tool_choice": body.get("tool_choice") or "auto",
        "parallel_tool_calls": True,
        "usage": {
            "input_tokens": usage.input,
            "output_tokens": usage.output,
            "total_tokens": usage.total,
            "input_tokens_details": {
                "cached_tokens": usage.cache_read,
                "cache_write_tokens": usage.cache_write,
            },
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def events(whole: Json, body: Json) -> Iterator[str]:
    """Send a finished reply as a stream, with each item's text in one delta."""
    for number, (kind, fields) in enumerate(_events(whole)):
        event = {"type": f"response.{kind}", "sequence_number": number, **fields}
        yield f"event: response.{kind}\ndata: {json.dumps(event)}\n\n"


def _events(whole: Json) -> Iterator[tuple[str, Json]]:
    yield "created", {"response": whole | {"status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(whole["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            [part], inside = item["content"], at | {"content_index": 0, "logprobs": []}
            yield "output_item.added", at | {"item": item | {"content": []}}
            yield "content_part.added", inside | {"part": part | {"text": ""}}
            yield "output_text.delta", inside | {"delta": part["text"]}
            yield "output_text.done", inside | {"text": part["text"]}
            yield "content_part.done", inside | {"part": part}
        else:
            yield "output_item.added", at | {"item": item | {"arguments": ""}}
            yield "function_call_arguments.delta", at | {"delta": item["arguments"]}
            yield "function_call_arguments.done", at | {"arguments": item["arguments"]}
        yield "output_item.done", at | {"item": item}
    yield whole["status"], {"response": whole}
