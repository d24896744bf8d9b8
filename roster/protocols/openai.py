"""OpenAI's Chat Completions, and the servers that imitate it."""

import re
from functools import lru_cache
from typing import Any

from roster.calls import Prompt, Target
from roster.protocols.errors import read_error
from roster.protocols.transport import Transport
from roster.protocols.urls import CHAT_PATH, is_azure, split_url
from roster.protocols.wire import (
    OUT_OF_TOKENS,
    Completion,
    Counts,
    Fault,
    FaultKind,
    Response,
    bearer,
    count,
    mapping,
    string,
)

# Each quirk, in the order tried, with the words of a rejection that calls for it.
_REMEDIES = {
    "max_completion_tokens": re.compile(r"\bmax_tokens\b"),
    "no_token_cap": re.compile(r"max_(completion_|new_)?tokens|in the completion"),
    "no_temperature": re.compile(r"\btemperature\b"),
    "no_system_role": re.compile(r"\bsystem\b|developer instruction"),
}
_UNDER_V1 = "under_v1"


async def exchange(http: Transport, target: Target, prompt: Prompt, quirks: set[str]) -> Completion:
    """Send the prompt, adapting to what the endpoint objects to. Only what worked is learnt."""
    tried = set(quirks)
    while True:
        url, azure = _route(target.url, _UNDER_V1 in tried)
        body = _body(target.model, prompt, tried)
        try:
            completion = read(await http.post(url, _headers(target.key, azure), body))
        except Fault as fault:
            if not (remedy := _remedy(fault, url, prompt, tried)):
                raise
            tried.add(remedy)
        else:
            quirks |= tried
            return completion


def read(response: Response) -> Completion:
    """Return the completion in a response, or raise its Fault."""
    data = mapping(response.json())
    choices = data.get("choices")
    choice = mapping(choices[0]) if isinstance(choices, list) and choices else {}
    error = data.get("error") or choice.get("error")
    message, finish = choice.get("message"), choice.get("finish_reason")
    readable = isinstance(message, dict) or finish == "content_filter"
    if error or response.status >= 300 or finish == "error" or not readable:
        return read_error(response, error or data.get("detail") or data)
    return _completion(data, mapping(message), finish)


@lru_cache(maxsize=1024)
def _route(base: str, under_v1: bool) -> tuple[str, bool]:
    parts = split_url(base)
    path = parts.path.rstrip("/").removesuffix(CHAT_PATH) + ("/v1" if under_v1 else "")
    return parts._replace(path=path + CHAT_PATH).geturl(), is_azure(parts)


def _headers(key: str, azure: bool) -> dict[str, str]:
    return {"api-key": key} if azure and key else bearer(key)


def _body(model: str, prompt: Prompt, quirks: set[str]) -> dict[str, Any]:
    body: dict[str, Any] = {"model": model, "messages": _messages(prompt, quirks)}
    if "no_token_cap" not in quirks:
        cap = "max_completion_tokens" if "max_completion_tokens" in quirks else "max_tokens"
        body[cap] = prompt.max_tokens
    if prompt.temperature is not None and "no_temperature" not in quirks:
        body["temperature"] = prompt.temperature
    return body


def _messages(prompt: Prompt, quirks: set[str]) -> list[dict[str, str]]:
    if not prompt.system:
        return [{"role": "user", "content": prompt.text}]
    if "no_system_role" in quirks:
        return [{"role": "user", "content": f"{prompt.system}\n\n{prompt.text}"}]
    return [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.text}]


def _remedy(fault: Fault, url: str, prompt: Prompt, tried: set[str]) -> str | None:
    if fault.kind is FaultKind.MISSING:
        parts = split_url(url)
        versioned = parts.query or re.search(r"/v\d", parts.path)
        return None if versioned else _UNDER_V1
    if fault.kind is not FaultKind.REJECTED:
        return None
    unsent = {"no_temperature": prompt.temperature is None, "no_system_role": not prompt.system}
    said = str(fault).lower()
    for quirk, words in _REMEDIES.items():
        if quirk not in tried and not unsent.get(quirk) and words.search(said):
            return quirk
    return None


def _completion(data: dict[str, Any], message: dict[str, Any], finish: object) -> Completion:
    content, refusal = message.get("content"), string(message.get("refusal"))
    text = _joined(content, "text")
    reasoning = string(message.get("reasoning")) or string(message.get("reasoning_content"))
    # llama.cpp can send the same reasoning in both places.
    aside = ("" if reasoning in text else reasoning) + _joined(content, "thinking") + refusal
    counts = _counts(mapping(data.get("usage")))
    failure = _failure(text, refusal or _joined(content, "refusal"), finish)
    return Completion(text, counts, string(data.get("model")), aside, failure)


def _joined(content: object, kind: str) -> str:
    """The parts of one kind, from content that is a string or a list of typed parts."""
    if not isinstance(content, list):
        return string(content) if kind == "text" else ""
    parts = [part.get(kind) for part in map(mapping, content) if part.get("type") == kind]
    if kind == "thinking":
        return "".join(_joined(part, "text") for part in parts)
    return "".join(map(string, parts))


def _failure(text: str, refusal: str, finish: object) -> str:
    if finish == "content_filter":
        return "A content filter stopped the answer."
    if refusal and not text.strip():
        return f"The model refused: {refusal}"
    if finish == "length" and not text.strip():
        return OUT_OF_TOKENS
    return ""


def _counts(usage: dict[str, Any]) -> Counts:
    details = mapping(usage.get("prompt_tokens_details"))
    return Counts(
        input=count(usage.get("prompt_tokens")),
        output=count(usage.get("completion_tokens")),
        total=count(usage.get("total_tokens")),
        cache_read=count(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")),
        cache_write=count(details.get("cache_write_tokens")),
    )
