import pytest
from aiohttp import web

from roster.calls import Stalled, Usage
from roster.protocols.guard import NOT_PUBLIC
from roster.protocols.urls import CARD_PATH
from tests.support.calling import KEY, ask_all, caller_for
from tests.support.mock_endpoint import MockEndpoint, error

PARTS = [{"text": "Ye"}, {"data": {}}, {"text": "s."}]
MESSAGE = {"message": {"parts": PARTS}}


def card(url, binding="JSONRPC", version="1.0", **more):
    if version == "0.3":
        return {"url": url, "preferredTransport": binding, "protocolVersion": "0.3.0"}
    interface = {"url": url, "protocolBinding": binding, "protocolVersion": version, **more}
    return {"supportedInterfaces": [interface]}


def task(state, said="", **more):
    return {"id": "t1", "status": {"state": state, "message": {"parts": [{"text": said}]}}, **more}


def result(value):
    return web.json_response({"jsonrpc": "2.0", "id": "1", "result": value})


def agent(respond=lambda body: result(MESSAGE)):
    return MockEndpoint(respond, path="/{any:.*}")


def ask(mock, served=None, prompts=("task",), url="", **options):
    mock.pages[CARD_PATH] = card(f"{mock.origin}/a") if served is None else served
    outcomes = ask_all(caller_for(mock, protocol="a2a", url=mock.origin + url, **options), *prompts)
    return outcomes[0]


@pytest.mark.parametrize(
    ("binding", "version", "path", "method", "parts", "answer"),
    [
        ("JSONRPC", "1.0", "/a", "SendMessage", "parts", {"result": MESSAGE}),
        ("JSONRPC", "0.3", "/a", "message/send", "parts", {"result": {"parts": PARTS}}),
        ("HTTP+JSON", "1.0", "/a/message:send", None, "parts", MESSAGE),
        (
            "HTTP+JSON",
            "0.3",
            "/a/v1/message:send",
            None,
            "content",
            {"message": {"content": PARTS}},
        ),
    ],
)
def test_each_binding_and_version(binding, version, path, method, parts, answer):
    with agent(lambda body: web.json_response(answer)) as mock:
        reply = ask(mock, card(f"{mock.origin}/a", binding, version))
    [body], [headers] = mock.requests, mock.headers
    assert (reply.text, reply.usage, reply.estimated) == ("Yes.", Usage(1, 1), True)
    assert (mock.paths, body.get("method"), headers["A2A-Version"]) == ([path], method, version)
    assert body.get("params", body)["message"][parts][0]["text"] == "task"
    assert headers["Authorization"] == f"Bearer {KEY}"


def test_the_card_is_read_once_and_is_found_from_a_message_path():
    with agent() as mock:
        assert ask(mock, prompts="abc", url="/a").text == "Yes."
    assert mock.fetched == [f"/a{CARD_PATH}", CARD_PATH]
    assert len(mock.requests) == 3


def test_an_unfinished_task_is_polled():
    done = task("TASK_STATE_COMPLETED", "Done.", artifacts=[{"parts": PARTS}])
    script = iter([{"task": task("TASK_STATE_SUBMITTED")}, task("TASK_STATE_WORKING"), done])
    with agent(lambda body: result(next(script))) as mock:
        reply = ask(mock, card("/a", tenant="us"))
    assert (reply.text, reply.calls) == ("Yes.", 1)
    assert mock.requests[-1]["method"] == "GetTask"
    assert mock.requests[-1]["params"] == {"id": "t1", "tenant": "us"}


def test_rest_polls_under_its_tenant():
    with agent(lambda body: web.json_response({"task": task("TASK_STATE_WORKING")})) as mock:
        mock.pages["/a/us/tasks/t1"] = task("TASK_STATE_COMPLETED", "Yes.")
        assert ask(mock, card("/a/", "HTTP+JSON", tenant="us")).text == "Yes."
    assert mock.paths == ["/a/us/message:send"]


def test_a_task_that_never_finishes_meets_the_deadline():
    with agent(lambda body: result(task("working"))) as mock:
        assert "no complete reply within" in str(ask(mock, timeout=0.2))


@pytest.mark.parametrize("state", ["TASK_STATE_REJECTED", "input-required"])
def test_a_declined_task_is_a_non_answer(state):
    with agent(lambda body: result(task(state, "Which one?"))) as mock:
        reply = ask(mock)
    assert (reply.text, reply.calls, len(mock.requests)) == ("", 1, 1)
    assert "Which one?" in reply.failure


@pytest.mark.parametrize(
    ("respond", "why", "needs_owner"),
    [
        (lambda body: result(task("TASK_STATE_FAILED", "No model.")), "failed. No model.", False),
        (lambda body: result(task("auth-required")), "credentials", True),
        (lambda body: error(200, "No such method.", code=-32601), "error -32601", False),
    ],
)
def test_an_agent_that_fails_everything_stalls(respond, why, needs_owner):
    with agent(respond) as mock:
        stalled = ask(mock)
    assert why in str(stalled) and stalled.needs_owner == needs_owner


@pytest.mark.parametrize(
    ("served", "why"),
    [
        ({"name": "x"}, "not an agent card"),
        (card("/a", "GRPC"), "no JSON-RPC or REST"),
        (card("/a", version="2.0"), "no JSON-RPC or REST"),
        (card("file:///a"), "no JSON-RPC or REST"),
    ],
)
def test_an_unusable_card_is_explained(served, why):
    with agent() as mock:
        stalled = ask(mock, served)
    assert isinstance(stalled, Stalled) and why in str(stalled) and not mock.requests


@pytest.mark.parametrize(
    ("name", "header"), [("X-API-Key", "X-API-Key"), ("Host", "Authorization")]
)
def test_a_card_may_name_a_header_for_the_key(name, header):
    schemes = {"k": {"apiKeySecurityScheme": {"location": "header", "name": name}}}
    with agent() as mock:
        ask(mock, card("/a") | {"securitySchemes": schemes})
    assert [name for name, value in mock.headers[0].items() if KEY in value] == [header]


def test_the_key_does_not_follow_a_card_to_another_origin():
    with agent() as home, agent() as other:
        assert ask(home, card(other.url)).text == "Yes."
    assert KEY not in repr(other.headers)


def test_the_submitted_origin_is_preferred():
    with agent() as home, agent() as other:
        ask(
            home, {"url": other.url, "additionalInterfaces": [{"url": "/", "transport": "JSONRPC"}]}
        )
    assert home.requests and not other.requests


def test_a_cards_url_passes_the_guard():
    with agent() as home, agent() as other:
        allowed = frozenset({f"127.0.0.1:{home.port}"})
        stalled = ask(home, card(other.url), trusted=False, allowed_hosts=allowed)
    assert stalled.needs_owner and NOT_PUBLIC in str(stalled) and not other.requests
