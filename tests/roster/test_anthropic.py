import pytest
from aiohttp import web

from roster.calls import Prompt, Stalled, Target, Usage
from roster.protocols.anthropic import headers_for
from tests.support.calling import KEY, ask_all, caller_for
from tests.support.mock_endpoint import MockEndpoint, error


def message(*blocks, stop="end_turn", **usage):
    content = [{"type": kind, kind: words} for kind, words in blocks]
    body = {"model": "m-1", "content": content, "stop_reason": stop, "usage": usage}
    return web.json_response(body)


def ask(respond, prompt="task"):
    with MockEndpoint(respond, path="/v1/messages") as mock:
        [outcome] = ask_all(caller_for(mock, protocol="anthropic"), prompt)
    return outcome, mock


def test_the_request_has_a_cap_and_no_temperature():
    prompt = Prompt("task", "Be brief.", max_tokens=50, temperature=0.7)
    _, mock = ask(lambda body: message(("text", "Yes.")), prompt)
    asked = [{"role": "user", "content": "task"}]
    assert mock.requests == [
        {"model": "m", "max_tokens": 50, "system": "Be brief.", "messages": asked}
    ]
    assert mock.headers[0]["x-api-key"] == KEY
    assert mock.headers[0]["anthropic-version"] == "2023-06-01"


def test_anthropic_itself_gets_the_key_once():
    headers = headers_for(Target("anthropic", "https://api.anthropic.com/v1", "m", KEY))
    assert headers == {"anthropic-version": "2026-10-21", "Authorization": f"Bearer {KEY}"}


def test_cached_input_is_added_and_thinking_is_left_out():
    blocks = ("thinking", "Hm."), ("text", "Ye"), ("text", "s.")
    cached = {"cache_read_input_tokens": 300, "cache_creation_input_tokens": 40}
    reply, _ = ask(lambda body: message(*blocks, input_tokens=5, output_tokens=17, **cached))
    assert (reply.text, reply.usage, reply.model) == ("Yes.", Usage(345, 17, 300, 40), "m-1")
    assert not reply.estimated


@pytest.mark.parametrize(
    ("block", "stop", "why"),
    [(("text", "Well"), "refusal", "refused"), (("thinking", "Hm"), "max_tokens", "its tokens")],
)
def test_a_declined_prompt_is_a_charged_non_answer(block, stop, why):
    reply, _ = ask(lambda body: message(block, stop=stop, input_tokens=8, output_tokens=2))
    assert (reply.text, reply.calls, reply.usage) == ("", 1, Usage(8, 2))
    assert why in reply.failure


@pytest.mark.parametrize(
    ("status", "fields", "needs_owner"),
    [
        (401, {"type": "authentication_error"}, True),
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}, True),
        (429, {"type": "rate_limit_error"}, False),
        (529, {"type": "overloaded_error"}, False),
    ],
)
def test_only_errors_that_can_pass_are_retried(status, fields, needs_owner):
    stalled, mock = ask(lambda body: error(status, **fields))
    assert isinstance(stalled, Stalled)
    assert stalled.needs_owner == needs_owner == (len(mock.requests) == 1)
