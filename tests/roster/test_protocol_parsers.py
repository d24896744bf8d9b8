import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roster.calls import Prompt, Target
from roster.protocols import a2a, a2a_card, anthropic, mashq
from roster.protocols.meter import charge
from roster.protocols.urls import CARD_PATH, clean_url, origin
from roster.protocols.wire import Completion, Fault, Response

HOME = "https://a.example"
WORDS = ["text", "type", "parts", "message", "calls", "input_tokens", "completed", "score", ""]
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner),
    max_leaves=6,
)
SHAPES = [
    (anthropic, lambda a, b, c: {"content": [a], "usage": b, "stop_reason": c}),
    (a2a, lambda a, b, c: {"result": {"status": {"state": a, "message": b}, "artifacts": c}}),
    (a2a, lambda a, b, c: {"message": a, "task": b, "error": c}),
    (mashq, lambda a, b, c: {"text": a, "usage": b, "task": c}),
]


@pytest.mark.parametrize(("protocol", "shape"), SHAPES)
@given(JSON, JSON, JSON)
def test_any_reply_is_read_or_is_a_fault(protocol, shape, a, b, c):
    with suppress(Fault):
        read = protocol.read(Response(200, {}, json.dumps(shape(a, b, c))))
        assert isinstance(read, Completion) and isinstance(read.text, str) and read.calls >= 1
        assert charge(Prompt("task"), read, metered=False)[0].input > 0


PIECES = [
    "https://",
    HOME,
    ".b",
    "/",
    "@",
    "\\",
    ":8",
    "[",
    "#",
    "?",
    "/v1",
    "/messages",
    CARD_PATH,
]
URLS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)


@given(URLS | JSON, JSON)
def test_no_card_sends_the_key_elsewhere(url, schemes):
    with suppress(Fault):
        card = {"url": url, "securitySchemes": schemes}
        found = a2a_card.choose(card, Target("a2a", HOME, "", "key"))
        assert bool(found.credentials) == (origin(found.url) == HOME)


@given(st.sampled_from(["anthropic", "a2a", "mashq"]), URLS)
def test_a_clean_url_stays_as_it_is(protocol, rest):
    try:
        url = clean_url(protocol, HOME + rest)
    except ValueError:
        return
    assert clean_url(protocol, url) == url


@pytest.mark.parametrize(
    ("protocol", "pasted", "url"),
    [
        ("anthropic", "api.anthropic.com/v1/messages", "https://api.anthropic.com/v1"),
        ("anthropic", "http://api.deepseek.com/anthropic", "https://api.deepseek.com/anthropic/v1"),
        ("anthropic", f"{HOME}/v1/messages/", f"{HOME}/v1"),
        ("anthropic", f"{HOME}/x/messages", f"{HOME}/x/messages"),
        ("a2a", f"{HOME}/x{CARD_PATH}", f"{HOME}/x"),
        ("a2a", f"{HOME}/", HOME),
        ("mashq", "a.example", f"{HOME}/"),
        ("mashq", f"{HOME}/turn/", f"{HOME}/turn/"),
    ],
)
def test_pasted_urls_get_one_spelling(protocol, pasted, url):
    assert clean_url(protocol, pasted) == url


@pytest.mark.parametrize("protocol", ["a2a", "mashq"])
def test_an_agent_cannot_pass_for_a_metered_provider(protocol):
    with pytest.raises(ValueError, match="serves models"):
        clean_url(protocol, "https://openrouter.ai/mine")
