import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from roster import strategies
from roster.agent_settings import About, AgentSettings
from roster.calls import Prompt, Target
from roster.protocols import sample_prompt
from roster.protocols.anthropic import headers_for
from roster.protocols.urls import CARD_PATH
from tests.support import teams
from tests.support.calling import ask_all, caller_for
from tests.support.mock_endpoint import MockEndpoint, move
from tests.support.scripted import ScriptedBackend

OWN = AgentSettings(system="Be exact.", prompt="MINE {task}", temperature=0, max_tokens=77)


@given(st.text("{}ab taskquestion", max_size=30), st.text(max_size=10))
def test_braces_in_a_passage_or_in_json_stay_text(passage, question):
    settings = AgentSettings(prompt='{"a": {"b": 1}} {{word}} {passage}|{question}|{task}')
    filled = settings.task_prompt("{passage}", passage, question)
    assert filled == f'{{"a": {{"b": 1}}}} {{word}} {passage}|{question}|{{passage}}'


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"prompt": "Use {context}"}, "{context} is not"),
        ({"prompt": "Use {{passage}}"}, "single braces"),
        ({"prompt": "{task.__class__}"}, "must use"),
        ({"system": "Read {passage}"}, "only in prompt"),
        ({"system": "a\0"}, "cannot be stored"),
        ({"temperature": float("nan")}, "finite"),
        ({"extra_body": {"stream": True}}, "cannot be changed"),
        ({"extra_body": {"top_p": 1}}, "setting of its own"),
        ({"extra_body": {"a": float("inf")}}, "plain JSON"),
        ({"extra_body": {"a": "b" * 10_000}}, "over 10,000"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(keys, cause):
    with pytest.raises(ValidationError) as raised:
        AgentSettings(**keys)
    assert cause in str(raised.value)


def test_a_link_must_be_a_web_address():
    with pytest.raises(ValidationError, match="https://"):
        About(link="javascript:alert(1)")


@pytest.mark.parametrize("name", strategies.STRATEGIES)
def test_settings_apply_once_under_every_strategy(name):
    played = ScriptedBackend(lambda prompt, member: "review", prices=teams.PRICES)
    played.play(strategies.build(name, {}), settings=OWN)
    prompts = [prompt for prompt, _ in played.asked]
    assert all(
        p.system.startswith("Be exact.") and p.system.count("Be exact.") == 1 for p in prompts
    )
    assert all(p.parameters == {"temperature": 0, "max_tokens": 77} for p in prompts)
    assert all(p.text.count("MINE") == p.text.count("Passage:") <= 1 for p in prompts)
    assert "MINE Passage:" in prompts[0].text


def test_a_teams_budget_counts_the_owners_limit():
    played = teams.backend()
    played.play(teams.team(budget=0.002), settings=AgentSettings(max_tokens=100_000))
    assert not played.asked


def sent(protocol, respond, path, prompt):
    with MockEndpoint(respond, path=path) as mock:
        mock.pages[CARD_PATH] = {"url": mock.url}
        [reply] = ask_all(caller_for(mock, protocol=protocol), OWN.applied_to(prompt))
    assert reply.text == "Yes."
    return mock.requests[0], reply


def test_anthropic_gets_the_owners_temperature_in_a_version_that_takes_it():
    reply = {"content": [{"type": "text", "text": "Yes."}]}
    body, _ = sent("anthropic", lambda _: web.json_response(reply), "/v1/messages", Prompt("task"))
    assert (body["system"], body["temperature"], body["max_tokens"]) == ("Be exact.", 0, 77)
    target = Target("anthropic", "https://api.anthropic.com/v1", "m", "key")
    assert headers_for(target, sampling=True)["anthropic-version"] == "2023-06-01"


def test_an_a2a_agent_gets_the_system_prompt_as_text_and_pays_for_it():
    reply = {"result": {"parts": [{"text": "Yes."}]}}
    body, charged = sent("a2a", lambda _: web.json_response(reply), "/v1", Prompt("task"))
    message = body["params"]["message"]
    assert message["parts"][0]["text"] == "Be exact.\n\ntask" and charged.usage.input == 4
    assert message["metadata"]["settings"] == {"temperature": 0, "max_tokens": 77}


def test_a_turn_holds_the_settings():
    turn, _ = sent("mashq", lambda _: move("Yes."), "/v1", sample_prompt("mashq", "task"))
    assert turn["task"]["prompt"] == "Be exact.\n\ntask" and turn["settings"]["max_tokens"] == 77
