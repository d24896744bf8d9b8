"""OpenAI's Chat Completions and the servers that imitate it, falling back on Responses."""

import re
from functools import lru_cache
from typing import Any

from roster.calls import Prompt, Target
from roster.protocols import chat, responses
from roster.protocols.errors import read_error
from roster.protocols.failures import refusal_failure
from roster.protocols.model_api import ModelApi, complains_of, sampling, with_extra_body
from roster.protocols.transport import Transport
from roster.protocols.urls import CHAT_PATH, RESPONSES_PATH, is_azure, split_url
from roster.protocols.wire import (
    Completion,
    Fault,
    FaultKind,
    Response,
    bearer,
    mapping,
    mappings,
    openai_counts,
    string,
)

_UNKNOWN = "(unsupported|not supported|unknown|unrecognized|unexpected|extra|not permitted|instead)"
_RESPONSES_ONLY = re.compile(
    r"v1/responses|responses (api|endpoint)|not a chat model|unsupported_api_for_model"
    r"|chatcompletion operation does not work|requested operation is unsupported"
)


class OpenAi(ModelApi):
    """Its quirks are `under_v1`, `responses`, and those that `_parameter_remedy` returns."""

    _has_answered = False

    async def send(
        self, http: Transport, target: Target, prompt: Prompt, limit: int, quirks: set[str]
    ) -> Completion:
        url, azure = _route(target.url, "under_v1" in quirks, "responses" in quirks)
        headers = {"api-key": target.key} if azure and target.key else bearer(target.key)
        write, parse = (responses.body, responses.read) if _is_responses(url) else (_body, read)
        completion = parse(
            await http.post(url, headers, write(target.model, prompt, limit, quirks))
        )
        self._has_answered = True
        return completion

    async def exchange(
        self, http: Transport, target: Target, prompt: Prompt, quirks: set[str]
    ) -> Completion:
        try:
            return await super().exchange(http, target, prompt, quirks)
        except Fault as fault:
            # An endpoint that has answered is down, and has not moved.
            if fault.kind is not FaultKind.MISSING or self._has_answered:
                raise
            for route in _other_routes(target.url, quirks):
                moved = quirks | {route}
                try:
                    completion = await super().exchange(http, target, prompt, moved)
                except Fault as other:
                    if other.kind in (FaultKind.MISSING, FaultKind.TRANSIENT):
                        continue
                    raise
                quirks |= moved
                return completion
            raise

    def remedy(self, fault: Fault, prompt: Prompt, tried: set[str]) -> str | None:
        refused = fault.kind in (FaultKind.MISSING, FaultKind.REJECTED)
        if refused and "responses" not in tried and _RESPONSES_ONLY.search(fault.clues):
            return "responses"
        return _parameter_remedy(fault, prompt, tried)


def read(response: Response) -> Completion:
    """Return the completion in a response, or raise its Fault."""
    data = mapping(response.json())
    choices = data.get("choices")
    choice = mapping(choices[0]) if isinstance(choices, list) and choices else {}
    error = data.get("error") or choice.get("error")
    # Gemini adds the cause to its finish reason, as in "content_filter: RECITATION".
    message, finish = choice.get("message"), string(choice.get("finish_reason")).partition(":")[0]
    readable = isinstance(message, dict) or finish == "content_filter"
    if error or response.status >= 300 or finish == "error" or not readable:
        return read_error(response, error or data.get("detail") or data)
    return _completion(data, mapping(message), finish)


@lru_cache(maxsize=1024)
def _route(base: str, under_v1: bool, use_responses: bool) -> tuple[str, bool]:
    """Return the URL to post to, and whether it is Azure's."""
    parts = split_url(base)
    path = parts.path.rstrip("/").removesuffix(CHAT_PATH) + ("/v1" if under_v1 else "")
    if use_responses or path.endswith(RESPONSES_PATH):
        # Azure has one path for all deployments here, and takes the deployment as the model.
        path = re.sub(f"(?<=/openai)/deployments/.*|{RESPONSES_PATH}$", "", path) + RESPONSES_PATH
    else:
        path += CHAT_PATH
    return parts._replace(path=path).geturl(), is_azure(parts)


def _is_responses(url: str) -> bool:
    return url.partition("?")[0].endswith(RESPONSES_PATH)


def _other_routes(url: str, quirks: set[str]) -> list[str]:
    parts = split_url(url)
    if parts.path.endswith(RESPONSES_PATH):
        return []
    versioned = parts.query or re.search(r"/v\d", parts.path)
    routes = ["responses"] if versioned else ["under_v1", "responses"]
    return [route for route in routes if route not in quirks]


def _body(model: str, prompt: Prompt, limit: int, quirks: set[str]) -> dict[str, Any]:
    body: dict[str, Any] = {
        **(prompt.chat or {}),
        "model": model,
        "messages": _messages(prompt, quirks),
    }
    if "no_token_limit" not in quirks or "max_tokens" in prompt.parameters:
        body["max_completion_tokens" if "max_completion_tokens" in quirks else "max_tokens"] = limit
    if effort := prompt.parameters.get("reasoning_effort"):
        body["reasoning_effort"] = effort
    return with_extra_body(body | sampling(prompt, quirks), prompt)


def _messages(prompt: Prompt, quirks: set[str]) -> list[dict[str, Any]]:
    messages = chat.messages_of(prompt)
    if not prompt.system:
        return messages
    if "no_system_role" not in quirks:
        return [{"role": "system", "content": prompt.system}, *messages]
    opening = f"{prompt.system}\n\n{chat.text_of(messages[0].get('content'))}"
    return [messages[0] | {"content": opening}, *messages[1:]]


def _parameter_remedy(fault: Fault, prompt: Prompt, tried: set[str]) -> str | None:
    """Return the first untried quirk that answers a rejection, and overrides no setting."""
    unknown, chosen = complains_of(fault, _UNKNOWN), prompt.parameters
    wished_temperature = prompt.temperature is not None and "temperature" not in chosen
    remedies = [
        ("max_completion_tokens", unknown, r"\bmax_tokens\b"),
        ("no_token_limit", unknown and "max_tokens" not in chosen, "max_completion_tokens"),
        ("no_temperature", wished_temperature, r"\btemperature\b"),
        ("no_system_role", bool(prompt.system), r"\bsystem\b|developer instruction"),
    ]
    for quirk, applies, words in remedies:
        if applies and quirk not in tried and complains_of(fault, words):
            return quirk
    return None


def _completion(data: dict[str, Any], message: dict[str, Any], finish: str) -> Completion:
    content, refusal = message.get("content"), string(message.get("refusal"))
    text = _joined(content, "text")
    reasoning = string(message.get("reasoning")) or string(message.get("reasoning_content"))
    # llama.cpp can send the same reasoning in both places.
    aside = ("" if reasoning in text else reasoning) + _joined(content, "thinking") + refusal
    counts = openai_counts(mapping(data.get("usage")), "prompt_tokens", "completion_tokens")
    failure = refusal_failure(text, refusal or _joined(content, "refusal"), finish)
    cut_off = finish in ("length", "model_length")
    model, choices = string(data.get("model")), mappings(data["choices"])
    return Completion(text, counts, model, aside, failure, cut_off=cut_off, choices=choices)


def _joined(content: object, kind: str) -> str:
    """Join the parts of one kind, from content that is a string or a list of typed parts."""
    if not isinstance(content, list):
        return string(content) if kind == "text" else ""
    parts = [part.get(kind) for part in map(mapping, content) if part.get("type") == kind]
    if kind == "thinking":
        return "".join(_joined(part, "text") for part in parts)
    return "".join(map(string, parts))
