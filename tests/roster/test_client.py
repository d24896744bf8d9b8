import asyncio
import gzip
import subprocess
import sys

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from roster.calls import Prompt, Usage
from roster.protocols import guard, openai
from roster.protocols.meter import charge
from roster.protocols.scrub import MAX_ANSWER, Scrubber
from roster.protocols.transport import MAX_BODY
from roster.protocols.wire import Fault, Response
from tests.support.calling import KEY, STRANGER, ask, ask_all, caller_for
from tests.support.mock_endpoint import MockEndpoint, completion, error


def test_each_prompt_is_one_call_at_the_reported_cost():
    with MockEndpoint(lambda body: "Yes.") as mock:
        replies = ask_all(caller_for(mock), *"abcde")
    assert {(r.text, r.calls, r.estimated, r.model) for r in replies} == {("Yes.", 1, False, "m")}
    assert sum(r.usage.input + r.usage.output for r in replies) == mock.tokens
    assert len(mock.requests) == 5
    assert mock.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert set(mock.requests[0]) == {"model", "messages", "max_tokens"}


def test_the_connector_has_no_limit():
    everyone = asyncio.Barrier(120)

    async def respond(body):
        await everyone.wait()
        return "Yes."

    with MockEndpoint(respond) as mock:
        ask_all(caller_for(mock), *["task"] * 120)
    assert mock.most_in_flight == 120


def test_reasoning_is_paid_for_but_not_returned():
    parts = [{"type": "thinking", "thinking": "No."}, {"type": "text", "text": "<think>a</think>B"}]
    usage = {"prompt_tokens": 9, "completion_tokens": 664, "total_tokens": 1994}
    usage["prompt_tokens_details"] = {"cached_tokens": 4}
    reply, _ = ask(lambda body: completion(parts, usage))
    assert (reply.text, reply.usage, reply.estimated) == ("B", Usage(9, 1985, 4), False)


@pytest.mark.parametrize("n", [None, 0, -5, 2.5, "7", True, 10**12, float("nan"), []])
def test_unbelievable_usage_is_estimated(n):
    usage = {"prompt_tokens": n, "completion_tokens": n}
    reply, _ = ask(lambda body: completion("a" * 40, usage, reasoning="b" * 40), "c" * 400)
    assert (reply.usage, reply.estimated) == (Usage(100, 20), True)


@pytest.mark.parametrize(
    ("claimed", "options", "usage", "estimated"),
    [
        ((1, 1), {}, Usage(1, 1), False),
        ((1, 1), STRANGER, Usage(100, 10), True),
        ((140, 15), STRANGER, Usage(140, 15), False),
    ],
)
def test_only_self_reported_counts_have_a_floor(claimed, options, usage, estimated):
    reply, _ = ask(lambda body: completion("a" * 60, claimed), "c" * 600, **options)
    assert (reply.usage, reply.estimated) == (usage, estimated)


@pytest.mark.parametrize(
    ("respond", "why"),
    [
        (lambda body: completion(None), "empty"),
        (lambda body: completion("<think>Well"), "empty"),
        (lambda body: completion(None, refusal="No."), "refused"),
        (lambda body: completion(None, finish_reason="length"), "all its tokens"),
        (lambda body: completion("Half", finish_reason="content_filter"), "filter"),
        (lambda body: error(400, code="content_filter"), "filter"),
    ],
)
def test_a_declined_prompt_is_a_charged_non_answer(respond, why):
    reply, mock = ask(respond)
    assert (reply.text, reply.calls, len(mock.requests)) == ("", 1, 1)
    assert why in reply.failure and reply.usage.input > 0


def test_quirks_are_learnt_and_reused():
    def respond(body):
        rejected = sorted({"max_tokens", "temperature"} & set(body))
        return error(400, "Unsupported.", param=rejected[0]) if rejected else "Yes."

    with MockEndpoint(respond) as mock:
        caller = caller_for(mock)
        [reply] = ask_all(caller, Prompt("task", temperature=0.7))
        ask_all(caller_for(mock, quirks=caller.quirks), Prompt("task", temperature=0.7))
    assert (reply.text, reply.calls, len(mock.requests)) == ("Yes.", 1, 4)
    assert caller.quirks == {"max_completion_tokens", "no_temperature"}


def test_a_path_without_v1_finds_the_server():
    with MockEndpoint(lambda body: "Yes.") as mock:
        url = mock.url.replace("/v1", "/chat/completions")
        assert ask_all(caller_for(mock, url=url), "task")[0].text == "Yes."


def test_azure_gets_its_own_header():
    with MockEndpoint(lambda body: "Yes.", path="/openai/deployments/d/chat/completions") as mock:
        url = mock.url.replace("/v1", "/openai/deployments/d?api-version=1")
        ask_all(caller_for(mock, url=url), "task")
    assert mock.headers[0]["api-key"] == KEY and "Authorization" not in mock.headers[0]


@pytest.mark.parametrize(
    "respond",
    [
        lambda body: completion(f"{KEY} {KEY[:4]}\0{KEY[4:]}", model=KEY),
        lambda body: completion(None, refusal=KEY),
        lambda body: error(401, f"Bad key {KEY}"),
        lambda body: web.Response(status=500, text=KEY.replace("/", "\\/")),
    ],
)
def test_an_echoed_key_is_hidden(respond):
    shown = repr(ask(respond)[0])
    assert "[key]" in shown and "0123456789" not in shown


def test_text_is_storable_and_capped():
    reply, _ = ask(lambda body: "a\0b\ud800c" + "d" * MAX_ANSWER)
    assert reply.text.startswith("abcd") and len(reply.text) == MAX_ANSWER


def test_an_endpoints_words_cannot_steer_a_terminal():
    assert Scrubber().line("a\x1b[2J\x9b2J\x9d0;\u202eb\x85c") == "a[2J2J0;b c"


def test_a_placeholder_key_leaves_answers_alone():
    assert Scrubber("none").answer("There were none.") == "There were none."


def test_the_body_is_capped_after_decompression():
    packed = gzip.compress(b" " * 4 * MAX_BODY)
    stalled, _ = ask(lambda body: web.Response(body=packed, headers={"Content-Encoding": "gzip"}))
    assert "over 2 MB" in str(stalled)


def test_a_stranger_cannot_reach_loopback():
    stalled, mock = ask(lambda body: "Yes.", trusted=False)
    assert stalled.needs_owner and not mock.requests


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_the_address_is_checked_again_as_the_socket_opens(host, monkeypatch):
    monkeypatch.setattr(guard, "check_url", lambda url: None)
    with MockEndpoint(lambda body: "Yes.") as mock:
        url = f"http://{host}:{mock.port}/v1"
        [stalled] = ask_all(caller_for(mock, url=url, trusted=False), "task")
    assert stalled.needs_owner and str(stalled) == guard.NOT_PUBLIC and not mock.requests


def test_redirects_cookies_and_proxies_for_plain_http_are_ignored(monkeypatch):
    with MockEndpoint(lambda body: "Elsewhere.") as other:
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        headers = {"Location": f"{other.url}/chat/completions", "Set-Cookie": "a=b"}
        with MockEndpoint(lambda body: web.Response(status=307, headers=headers)) as mock:
            [stalled] = ask_all(caller_for(mock, url=f"http://localhost:{mock.port}/v1"), "task")
    assert "redirects" in str(stalled) and not other.requests
    assert "Cookie" not in mock.headers[1]


NAMES = "choices message content type text usage prompt_tokens total_tokens error code".split()  # noqa: SIM905
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(NAMES),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner),
    max_leaves=8,
)


@given(st.sampled_from([200, 400, 429]), JSON, JSON, JSON, st.text())
def test_any_reply_is_a_completion_or_a_fault(status, content, usage, extra, wait):
    body = {"choices": [{"message": {"content": content}}], "usage": usage, "error": extra}
    try:
        read = openai.read(Response(status, {"retry-after": wait}, web.json_response(body).text))
    except Fault as fault:
        assert fault.retry_after >= 0
    else:
        charged, _ = charge(Prompt("task"), read, metered=False)
        assert isinstance(read.text, str) and charged.input > 0 and charged.output >= 0


def test_heavy_libraries_load_only_when_needed():
    script = (
        "import sys, roster.protocols.guard, roster.prices, roster.local.chat\n"
        "assert 'aiohttp' not in sys.modules\n"
        "import roster.protocols.client\n"
        "heavy = {'ctranslate2', 'django', 'genai_prices', 'huggingface_hub', 'numpy'}\n"
        "assert not heavy & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
