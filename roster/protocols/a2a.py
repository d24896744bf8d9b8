"""A2A 1.0 and 0.3, over JSON-RPC or REST. The protocol has no token counts."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from roster.calls import Prompt, Target
from roster.protocols.a2a_card import Interface, discover
from roster.protocols.errors import read_error
from roster.protocols.failures import Failure
from roster.protocols.transport import Transport
from roster.protocols.urls import origin, split_url
from roster.protocols.wire import Completion, Fault, FaultKind, Response, mapping, mappings, string

_FIRST_POLL, _SLOWEST_POLL = 0.05, 0.5
_INTERNAL_ERROR = -32603
_DECLINED = {
    "rejected": f"{Failure.DECLINED} the task.",
    "input-required": "The agent asked for more input.",
}
_WITHHELD = "The card names another origin than the submitted URL, and no key is sent there."


@dataclass(frozen=True, slots=True)
class PendingTask:
    task_id: str


class Conversation:
    """Calls one agent. Its card is read once, and again after a failure, in case it has moved."""

    def __init__(self) -> None:
        self._interface: Interface | None = None
        self._discovering = asyncio.Lock()

    async def exchange(
        self, http: Transport, target: Target, prompt: Prompt, quirks: set[str]
    ) -> Completion:
        async with self._discovering:
            via = self._interface = self._interface or await discover(http, target)
        try:
            return replace(await _converse(http, via, prompt), uncounted=True)
        except Fault as fault:
            self._interface = None
            if fault.kind is FaultKind.OWNER and origin(via.url) != origin(target.url):
                raise Fault(FaultKind.OWNER, f"{_WITHHELD} {fault}") from None
            raise


def read(response: Response) -> Completion | PendingTask:
    """Read a message or a task, in any binding and version, or raise the response's Fault."""
    data = mapping(response.json())
    if (error := data.get("error")) or response.status >= 300:
        return _read_error(response, error or data)
    result = mapping(data.get("result")) or data
    found = mapping(result.get("task")) or mapping(result.get("message")) or result
    if isinstance(found.get("status"), dict):
        return _read_task(found)
    if isinstance(found.get("parts", found.get("content")), list):
        return Completion(_text(found))
    return read_error(response, data)


async def _converse(http: Transport, via: Interface, prompt: Prompt) -> Completion:
    """The caller's deadline ends the wait for a task that never finishes."""
    outcome, wait = read(await _send(http, via, prompt)), _FIRST_POLL
    while isinstance(outcome, PendingTask):
        await asyncio.sleep(wait)
        wait = min(1.5 * wait, _SLOWEST_POLL)
        outcome = read(await _poll(http, via, outcome.task_id))
    return outcome


async def _send(http: Transport, via: Interface, prompt: Prompt) -> Response:
    message = {"messageId": str(uuid4()), **_message(via, prompt.whole_text)}
    if prompt.parameters:
        message["metadata"] = {"settings": prompt.parameters}
    params: dict[str, Any] = {"message": message}
    if via.legacy:
        params["configuration"] = {"blocking": True}
    if via.rest:
        return await http.post(_route(via, "message:send"), _headers(via), params)
    return await _call(http, via, "message/send" if via.legacy else "SendMessage", params)


async def _poll(http: Transport, via: Interface, task_id: str) -> Response:
    if via.rest:
        return await http.get(_route(via, f"tasks/{_segment(task_id)}"), _headers(via))
    return await _call(http, via, "tasks/get" if via.legacy else "GetTask", {"id": task_id})


async def _call(http: Transport, via: Interface, method: str, params: dict[str, Any]) -> Response:
    if via.tenant:
        params = params | {"tenant": via.tenant}
    body = {"jsonrpc": "2.0", "id": str(uuid4()), "method": method, "params": params}
    return await http.post(via.url, _headers(via), body)


def _message(via: Interface, text: str) -> dict[str, Any]:
    if via.legacy and not via.rest:
        return {"kind": "message", "role": "user", "parts": [{"kind": "text", "text": text}]}
    return {"role": "ROLE_USER", "content" if via.legacy else "parts": [{"text": text}]}


def _route(via: Interface, path: str) -> str:
    parts = split_url(via.url)
    prefix = "/v1" if via.legacy else via.tenant and f"/{_segment(via.tenant)}"
    return parts._replace(path=f"{parts.path.rstrip('/')}{prefix}/{path}").geturl()


def _segment(name: str) -> str:
    return quote(name, safe="", errors="replace")


def _headers(via: Interface) -> dict[str, str]:
    return {"A2A-Version": "0.3" if via.legacy else "1.0", **via.credentials}


def _read_error(response: Response, error: object) -> Completion:
    code, message = mapping(error).get("code"), string(mapping(error).get("message"))
    if response.status == 200 and isinstance(code, int) and code < 0:
        kind = FaultKind.TRANSIENT if code == _INTERNAL_ERROR else FaultKind.REJECTED
        raise Fault(kind, f"The agent sent JSON-RPC error {code}: {message}")
    return read_error(response, error)


def _read_task(task: dict[str, Any]) -> Completion | PendingTask:
    status = task["status"]
    state = string(status.get("state")).lower().removeprefix("task_state_").replace("_", "-")
    said = _text(mapping(status.get("message")))
    if state == "completed":
        artifacts = "\n".join(filter(None, map(_text, mappings(task.get("artifacts")))))
        return Completion(artifacts or said)
    if state in _DECLINED:
        return Completion(aside=said, failure=f"{_DECLINED[state]} {said}")
    if state in ("submitted", "working") and string(task.get("id")):
        return PendingTask(task["id"])
    if state == "auth-required":
        raise Fault(FaultKind.OWNER, f"The agent asks for credentials. {said}")
    # An agent whose own model is down fails every task, which is an outage like any other.
    raise Fault(FaultKind.TRANSIENT, f"The agent's task ended as {state or 'unknown'}. {said}")


def _text(holder: dict[str, Any]) -> str:
    """Parts are joined as they are, because an agent that streams leaves one for each chunk."""
    parts = mappings(holder.get("parts", holder.get("content")))
    return "".join(string(part.get("text")) for part in parts)
