"""OpenAI's Responses API, which is the only one that serves some models."""

from typing import Any

from roster.calls import Prompt
from roster.protocols.errors import read_error
from roster.protocols.model_api import sampling, with_extra_body
from roster.protocols.wire import (
    Completion,
    Counts,
    Response,
    billed,
    count,
    mapping,
    mappings,
    string,
)


def body(model: str, prompt: Prompt, limit: int, quirks: set[str]) -> dict[str, Any]:
    # Unlike Chat Completions, this API keeps each request unless it is told not to.
    fields = {"model": model, "input": prompt.text, "max_output_tokens": limit, "store": False}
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
    return Completion(
        text=text,
        counts=_counts(mapping(data.get("usage"))),
        model=string(data.get("model")),
        aside=refusal,
        failure=_failure(text, refusal, status == "incomplete", reason),
        cut_off=reason == "max_output_tokens",
    )


def _failure(text: str, refusal: str, incomplete: bool, reason: object) -> str:
    if reason == "content_filter":
        return "A content filter stopped the answer."
    if refusal and not text.strip():
        return f"The model refused: {refusal}"
    if incomplete and reason != "max_output_tokens":
        return f"The answer was left incomplete: {string(reason) or 'no reason was given'}."
    return ""


def _counts(usage: dict[str, Any]) -> Counts:
    details = mapping(usage.get("input_tokens_details"))
    return Counts(
        input=count(usage.get("input_tokens")),
        output=count(usage.get("output_tokens")),
        total=count(usage.get("total_tokens")),
        cache_read=count(details.get("cached_tokens")),
        cache_write=count(details.get("cache_write_tokens")),
        usd=billed(usage),
    )
