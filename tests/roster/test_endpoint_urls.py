import pytest
from hypothesis import given
from hypothesis import strategies as st

from roster.protocols.guard import check_url, is_public
from roster.protocols.providers import is_known_provider
from roster.protocols.urls import clean_url, origin

BASE = "https://llm.example.com/v1"
AZURE = "https://a.openai.azure.com/openai"
GEMINI = "https://generativelanguage.googleapis.com/v1beta"


@pytest.mark.parametrize(
    ("pasted", "url"),
    [
        (f" {BASE}/ \n", BASE),
        (f"{BASE}/chat/completions/", BASE),
        ("LLM.example.com.:443", BASE),
        ("localhost:11434", "http://localhost:11434/v1"),
        ("[::1]:8080/v1", "http://[::1]:8080/v1"),
        ("https://x.example/chat/completions", "https://x.example/chat/completions"),
        ("http://openrouter.ai", "https://openrouter.ai/api/v1"),
        (f"{GEMINI}/models/m:generateContent", f"{GEMINI}/openai"),
        ("eu.api.openai.com", "https://eu.api.openai.com/v1"),
        ("https://api.together.xyz/v1", "https://api.together.xyz/v1"),
        (
            "bedrock-runtime.eu-west-1.amazonaws.com",
            "https://bedrock-runtime.eu-west-1.amazonaws.com/openai/v1",
        ),
        (f"{AZURE}/responses?api-version=1", f"{AZURE}/responses?api-version=1"),
        ("a.openai.azure.com", f"{AZURE}/v1"),
        (
            f"{AZURE}/deployments/d/chat/completions?api-version=1",
            f"{AZURE}/deployments/d?api-version=1",
        ),
    ],
)
def test_pasted_urls_get_one_spelling(pasted, url):
    assert clean_url("openai", pasted) == url == clean_url("openai", url)


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        ("", "Give the"),
        ("ftp://x.example", "must start"),
        ("https://me:hunter2@x.example", "key or password"),
        (f"{BASE}?key=hunter2", "key or password"),
        (f"{BASE}/sk-hunter2{'a' * 20}", "key or password"),
        (f"{BASE}?a=hunter2", "Only api-version"),
        ("https://x.example:99999", "port"),
        ("https://a.example\\.b.example", "backslash"),
        (f"{AZURE}/deployments/d", "api-version"),
    ],
)
def test_bad_urls_are_explained_without_being_repeated(pasted, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        clean_url("openai", pasted)
    assert "hunter2" not in str(raised.value)


PIECES = ["https://", "a.b", "/", "v1", "/chat/completions", ":", "8", "[", "]", "é", "?", "#", "."]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_a_clean_url_stays_as_it_is(pasted):
    try:
        url = clean_url("openai", pasted)
    except ValueError:
        return
    assert clean_url("openai", url) == url
    assert url.startswith(origin(url))


def test_providers_are_matched_exactly():
    assert is_known_provider("https://API.openai.com:443/v1")
    for host in ("api.openai.com.x.example", "api.openai.com@x.example", "api.openai.com:8443"):
        assert not is_known_provider(f"https://{host}/v1")
    assert not is_known_provider("http://api.openai.com/v1")


def forms(a, b, c, d):
    dotted, hexed = f"{a}.{b}.{c}.{d}", f"{a:02x}{b:02x}:{c:02x}{d:02x}"
    return [dotted, f"::ffff:{dotted}", f"64:ff9b::{hexed}", f"2002:{hexed}::1"]


@pytest.mark.parametrize(
    "start",
    [(0, 0), (10, 1), (100, 64), (127, 0), (169, 254), (172, 16), (192, 168), (224, 0), (255, 255)],
)
def test_no_form_of_a_private_address_is_public(start):
    assert not any(map(is_public, forms(*start, 1, 1)))


def test_only_global_addresses_are_public():
    assert all(map(is_public, [*forms(93, 184, 1, 1), "2a00:1::1"]))
    others = ["::", "::1", "::7f00:1", "fe80::1%1", "fd00::1", "fec0::1", "ff0e::1", "2001::1", "x"]
    assert not any(map(is_public, [*others, "64:ff9b:1::1"]))


@pytest.mark.parametrize(
    "host",
    ["localhost", "a.localhost.", "db", "127.1", "2130706433", "0x7f.1", "[::1]", "１２７.0.0.1"],
)
def test_private_hosts_are_refused_however_spelt(host):
    with pytest.raises(ValueError, match="not on the public"):
        check_url(f"https://{host}/v1", ())


def test_only_allowed_hosts_may_be_private_or_plain():
    check_url(BASE, ())
    check_url("http://gpu:8000/v1", {"GPU"})
    check_url("http://gpu:8000/v1", {"gpu:8000"})
    with pytest.raises(ValueError, match="not on the public"):
        check_url("http://gpu:22/v1", {"gpu:8000"})
    with pytest.raises(ValueError, match="HTTPS"):
        check_url("http://llm.example.com/v1", {"example.com"})
