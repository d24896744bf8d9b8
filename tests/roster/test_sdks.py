"""The providers' own SDKs and our client, against one mock: the requests must agree."""

import anthropic
import openai
import pytest
from aiohttp import web

from roster.calls import Prompt
from roster.protocols import anthropic as messages
from roster.protocols.providers import PROVIDERS
from tests.support.calling import KEY, ask_all, caller_for
from tests.support.mock_endpoint import MockEndpoint, completion, response

SAMPLING = {"temperature": 0.2, "top_p": 0.9}
SETTINGS = {"max_tokens": 99, "reasoning_effort": "low", "extra_body": {"service_tier": "auto"}}
PROMPT = Prompt("task", "Be brief.", parameters=SETTINGS | SAMPLING)
USER = [{"role": "user", "content": "task"}]
CHAT = {"model": "m", "messages": [{"role": "system", "content": "Be brief."}, *USER]}
RESPONSE = {"model": "m", "input": "task", "instructions": "Be brief.", "store": False} | SAMPLING
RESPONSE |= {"max_output_tokens": 99, "reasoning": {"effort": "low"}, "service_tier": "auto"}


def respond(body):
    if "input" in body:
        return response("Yes.")
    if "system" in body:
        usage = {"input_tokens": 7, "output_tokens": 3}
        return web.json_response({"content": [{"type": "text", "text": "Yes."}], "usage": usage})
    return completion("Yes.")


@pytest.fixture
def mock():
    with MockEndpoint(respond, path="/{path:.*}") as mock:
        yield mock


def assert_same(mock, header, text, prompt=PROMPT, **target):
    [reply] = ask_all(caller_for(mock, **target), prompt)
    assert reply.text == text == "Yes."
    for theirs, ours in (mock.requests, mock.paths, [each[header] for each in mock.headers]):
        assert ours == theirs


def azure(mock):
    return openai.AzureOpenAI(azure_endpoint=mock.origin, api_key=KEY, api_version="1")


def test_chat_completions(mock):
    with openai.OpenAI(base_url=mock.url, api_key=KEY) as sdk:
        theirs = sdk.chat.completions.create(**CHAT, **SETTINGS, **SAMPLING)
    assert_same(mock, "Authorization", theirs.choices[0].message.content)


def test_responses(mock):
    with openai.OpenAI(base_url=mock.url, api_key=KEY) as sdk:
        theirs = sdk.responses.create(**RESPONSE)
    assert_same(mock, "Authorization", theirs.output_text, quirks=frozenset({"responses"}))


def test_an_azure_deployment(mock):
    with azure(mock) as sdk:
        theirs = sdk.chat.completions.create(**CHAT, **SETTINGS, **SAMPLING)
    url = f"{mock.origin}/openai/deployments/m?api-version=1"
    assert_same(mock, "api-key", theirs.choices[0].message.content, url=url)


def test_azures_responses(mock):
    with azure(mock) as sdk:
        theirs = sdk.responses.create(**RESPONSE)
    url = f"{mock.origin}/openai/responses?api-version=1"
    assert_same(mock, "api-key", theirs.output_text, url=url)


def test_anthropic(mock, monkeypatch):
    monkeypatch.setattr(messages, "provider_of", lambda url: PROVIDERS[1])
    fields = {"system": "Be brief.", "output_config": {"effort": "low"}, "service_tier": "auto"}
    with anthropic.Anthropic(base_url=mock.origin, api_key=KEY) as sdk:
        theirs = sdk.messages.create(model="m", messages=USER, max_tokens=99, **fields)
    prompt = Prompt("task", "Be brief.", parameters=SETTINGS)
    assert_same(mock, "Authorization", theirs.content[0].text, prompt, protocol="anthropic")
    assert len({each["anthropic-version"] for each in mock.headers}) == 1
