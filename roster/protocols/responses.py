"""OpenAI's Responses API, which is the only one that serves some models."""

from typing import Any

from roster.calls import Prompt
from roster.protocols import chat
from roster.protocols.errors import read_error
from roster.protocols.failures import refusal_failure
from roster.protocols.model_api import sampling, with_extra_body
from roster.protocols.wire import (
    Completion,
    Response,
    mapping,
    mappings,
    openai_counts,
    string,
)


def body(model: str, prompt: Prompt, limit: int, quirks: set[str]) -> dict[str, Any]:
    # Unlike Chat Completions, this API keeps each request unless it is told not to.
    fields = {"model": model, "input": prompt.text, "max_output_tokens": limit, "store": False}
    if prompt.chat:
        fields |= _translated(prompt)
    if prompt.system:
        fields["instructions"] = prompt.system
    if effort := prompt.parameters.get("reasoning_effort"):
        fields["reasoning"] = {"effort": effort}
    return with_extra_body(fields | sampling(prompt, quirks), prompt)


def read(response: Response) -> Completion:
    """Return the completion in a response, or raise its Fault."""
    data = mapping(response.json())
    error, output, status = data.get("error"), data.get("output"), data.get("status")
    ended = isinstance(output, list) and status in (None, "completed", "incomplete")
    if error or response.status >= 300 or not ended:
        return read_error(response, error or data.get("detail") or data)
    messages = [item for item in mappings(output) if item.get("type") == "message"]
    # A model may say what it is about to do, in messages of the commentary phase.
    answers = [each for each in messages if each.get("phase") != "commentary"]
    parts = [part for each in answers for part in mappings(each.get("content"))]
    text = "".join(string(part.get("text")) for part in parts)
    refusal = "".join(string(part.get("refusal")) for part in parts)
    reason = mapping(data.get("incomplete_details")).get("reason")
    calls = [
        chat.tool_call(item.get("call_id"), item.get("name"), item.get("arguments"))
        for item in mappings(output)
        if item.get("type") == "function_call"
    ]
    return Completion(
        choices=[chat.choice(text, calls, cut_off=reason == "max_output_tokens")],
        text=text,
        counts=openai_counts(mapping(data.get("usage")), "input_tokens", "output_tokens"),
        model=string(data.get("model")),
        aside=refusal,
        failure=_failure(text, refusal, status == "incomplete", reason),
        cut_off=reason == "max_output_tokens",
    )


def _translated(prompt: Prompt) -> dict[str, Any]:
    """Put a Chat Completions request in this API's terms. Unknown fields go as they are."""
    fields = chat.portable_fields(prompt)
    fields["input"] = [item for message in chat.messages_of(prompt) for item in _items(message)]
    if tools := fields.get("tools"):
        # Here a tool is strict unless it says otherwise, and there it is not.
        fields["tools"] = [{"strict": False} | _flat(tool) for tool in mappings(tools)]
    if isinstance(fields.get("tool_choice"), dict):
        fields["tool_choice"] = _flat(fields["tool_choice"])
    if form := fields.pop("response_format", None):
        fields["text"] = {"format": _flat(mapping(form))}
    if effort := fields.pop("reasoning_effort", None):
        fields["reasoning"] = {"effort": effort}
    return fields


def _flat(typed: dict[str, Any]) -> dict[str, Any]:
    """Chat Completions nests a thing's fields under the name of its type; this API does not."""
    return {"type": typed.get("type")} | mapping(typed.get(string(typed.get("type"))))


def _items(message: dict[str, Any]) -> list[dict[str, Any]]:
    role, text = message.get("role"), chat.text_of(message.get("content"))
    if role == "tool":
        return [
            {"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": text}
        ]
    calls = [
        {"type": "function_call", "call_id": id_, "name": name, "arguments": arguments}
        for id_, name, arguments in chat.tool_calls_of(message)
    ]
    return [{"role": role, "content": text}, *calls] if text or not calls else calls


def _failure(text: str, refusal: str, incomplete: bool, reason: object) -> str:
    if refused := refusal_failure(text, refusal, reason):
        return refused
    if incomplete and reason != "max_output_tokens":
        return f"The answer was left incomplete: {string(reason) or 'no reason was given'}."
    return ""
