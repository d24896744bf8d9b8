import asyncio
from dataclasses import replace

import pytest
from aiohttp import web

from roster.calls import Prompt, Stalled, Usage
from roster.protocols import remote
from roster.protocols.errors import retry_after
from roster.protocols.meter import Attempts
from roster.protocols.retries import BRIEF
from tests.support.calling import STRANGER, ask, ask_all, caller_for
from tests.support.mock_endpoint import MockEndpoint, error, prompt_of


def failing(times, failure):
    left = iter(range(times))
    return lambda body: "Yes." if next(left, None) is None else failure()


def failing_on_task(failure):
    return lambda body: failure() if prompt_of(body) == "task" else "Yes."


def hang():
    return asyncio.Event().wait()


@pytest.mark.parametrize(
    "respond",
    [
        lambda body: error(401),
        lambda body: error(402),
        lambda body: error(400, "API key not valid."),
        lambda body: error(429, type="insufficient_quota"),
        lambda body: error(200, code=402),
    ],
)
def test_key_and_credit_errors_stall_at_once(respond):
    stalled, mock = ask(respond)
    assert stalled.needs_owner and len(mock.requests) == 1


def test_a_key_that_cannot_be_sent_needs_the_owner():
    stalled, mock = ask(lambda body: "Yes.", key="two\nlines")
    assert stalled.needs_owner and not mock.requests


@pytest.mark.parametrize(
    "failure",
    [
        lambda: error(429, headers={"Retry-After": "86400"}),
        lambda: error(200, code=429),
        lambda: error(503),
        lambda: web.Response(text="<html>"),
    ],
)
def test_one_failure_is_retried_and_recorded(failure):
    reply, mock = ask(failing(1, failure))
    assert (reply.text, reply.calls, len(reply.errors), len(mock.requests)) == ("Yes.", 1, 1, 2)


@pytest.mark.parametrize("status", [400, 404, 429, 503])
def test_an_endpoint_that_fails_everything_stalls(status):
    stalled, mock = ask(lambda body: error(status))
    assert not stalled.needs_owner and f"HTTP {status}" in str(stalled)
    assert len(mock.requests) <= 5


def test_a_stopped_server_stalls():
    with MockEndpoint(lambda body: "Yes.") as mock:
        caller = caller_for(mock)
    [stalled] = ask_all(caller, "task")
    assert not stalled.needs_owner and "Could not connect" in str(stalled)


def test_rate_limits_never_make_a_non_answer():
    with MockEndpoint(failing_on_task(lambda: error(429))) as mock:
        stalled, reply = ask_all(caller_for(mock), "task", "other")
    assert isinstance(stalled, Stalled) and reply.text == "Yes."


@pytest.mark.parametrize(
    ("failure", "attempts"),
    [(lambda: error(500), 5), (lambda: error(404), 2), (lambda: error(400), 1), (hang, 1)],
)
def test_failing_on_one_prompt_while_alive_is_a_non_answer(failure, attempts):
    reply, mock = ask(failing_on_task(failure), timeout=0.5)
    paid = (1, Usage(1, 256)) if failure is hang else (0, Usage())
    assert (reply.text, reply.calls, reply.usage) == ("", *paid)
    assert reply.failure == reply.errors[-1]
    assert [prompt_of(body) for body in mock.requests].count("task") == attempts


@pytest.mark.parametrize("length", range(1, 16, 2))
def test_an_outage_that_ends_makes_no_non_answers(length):
    with MockEndpoint(failing(length, lambda: error(503))) as mock:
        outcomes = ask_all(caller_for(mock), *"abc")
    assert all(isinstance(each, Stalled) or each.text == "Yes." for each in outcomes)


def test_an_outage_that_swallows_calls_makes_no_non_answers():
    with MockEndpoint(failing(3, hang)) as mock:
        replies = ask_all(caller_for(mock, timeout=0.5), *"abc")
    assert [reply.text for reply in replies] == ["Yes."] * 3


def test_an_outage_that_begins_after_a_good_probe_stalls():
    script = iter([503] * 4 + [200])
    stalled, _ = ask(lambda body: "Yes." if next(script, 503) == 200 else error(503))
    assert isinstance(stalled, Stalled)


def test_calls_share_one_small_probe():
    with MockEndpoint(failing_on_task(lambda: error(400))) as mock:
        replies = ask_all(caller_for(mock, policy=replace(BRIEF, grace=0.4)), *["task"] * 5)
    assert all(reply.failure for reply in replies)
    assert [body["max_tokens"] for body in mock.requests[5:]] == [16]


def test_back_off_is_free_only_when_metered():
    attempts = Attempts(print, [(10, 11), (15, 17)])
    assert (attempts.seconds(metered=True), attempts.seconds(metered=False)) == (3, 7)


@pytest.mark.parametrize(("options", "charged"), [({}, False), (STRANGER, True)])
def test_time_lost_to_a_rate_limit_is_free_only_when_metered(options, charged, monkeypatch):
    clock, statuses = [0.0], iter([429, 200])

    def respond(body):
        clock[0] += 10 if (status := next(statuses)) == 429 else 1
        return "Yes." if status == 200 else error(status)

    monkeypatch.setattr(remote, "perf_counter", lambda: clock[0])
    assert ask(respond, **options)[0].seconds == 1 + 10 * charged


def test_retry_after_in_its_three_forms():
    assert retry_after({"retry-after": "3"}) == 3
    assert retry_after({"retry-after": "3", "retry-after-ms": "2500"}) == 2.5
    assert retry_after({"retry-after": "Fri, 01 Jan 2500 00:00:00 GMT"}) > 3600
    assert retry_after({"retry-after": "nan"}) == 0


def test_an_endpoint_that_is_only_slow_is_not_asked_twice_again():
    async def waves(caller):
        async with caller:
            for _ in range(2):
                replies = await asyncio.gather(*(caller.ask(Prompt("task")) for _ in range(2)))
        return replies

    with MockEndpoint(failing_on_task(hang)) as mock:
        replies = asyncio.run(waves(caller_for(mock, timeout=0.3)))
    assert [(reply.calls, reply.estimated) for reply in replies] == [(1, True)] * 2
