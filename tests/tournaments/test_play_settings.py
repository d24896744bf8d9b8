"""An agent's own prompt and settings, from a file, the form and the API to the board."""

import json

import pytest
from django.core.management import CommandError

from roster.models import Agent
from tests.support import submitting
from tests.support.mock_endpoint import MockEndpoint, completion, error, prompt_of
from tests.support.playing import number_in, play, run, summariser, summary, write_tournament
from tournaments.models import Check, Spend
from tournaments.web import tokens

pytestmark = pytest.mark.django_db(transaction=True)
SECRET = "Think like a <b>harbour master</b>."
PROMPTS = {"plain": "{task}", "careful": {"system": SECRET, "prompt": "{passage}\nSum it up."}}


def careless_unless_told(body):
    return summary(number_in(body) or 0, sloppy=len(body["messages"]) == 1)


@pytest.fixture
def mock():
    with MockEndpoint(careless_unless_told) as mock:
        yield mock


def grid(folder, mock, prompts=PROMPTS, **keys):
    table = {"model": None, "models": ["small", "large"], **keys}
    return write_tournament(folder, [table], endpoint={"url": mock.url}, prompts=prompts)


def test_prompts_times_models_are_played_charged_and_grouped(tmp_path, mock, client):
    rows = play(grid(tmp_path, mock, temperature=0.2, extra_body={"stop": ["\n\n"]}))
    assert set(rows) == {f"{m} + {p}" for m in ("small", "large") for p in PROMPTS}
    assert {(body["temperature"], *body["stop"]) for body in mock.requests} == {(0.2, "\n\n")}
    assert sum(row["tokens"] * row["tasks"] for row in rows.values()) == pytest.approx(mock.tokens)

    flags = ("standings", "--board", "news", "--group-by")
    groups = json.loads(run(*flags, "prompt", "--format", "json"))
    assert [(each["name"], each["agents"]) for each in groups] == [("careful", 2), ("plain", 2)]
    assert groups[0]["mean_h"] == pytest.approx(rows["small + careful"]["mean_h"])
    assert client.get("/api/v1/boards/news/variants").json() == groups
    assert "large" in run(*flags, "model")
    assert "By prompt or model" in client.get("/boards/news/").text
    page = client.get("/boards/news/variants/?group_by=model").text
    assert "By model" in page and "Not every model" not in page
    assert b"careful" in client.get("/boards/news/variants.csv").getvalue()


def test_a_setting_makes_a_version_and_a_description_does_not(tmp_path, mock):
    play(grid(tmp_path, mock))
    calls = len(mock.requests)
    play(grid(tmp_path, mock, organisation="Harbour Lab"))
    assert (
        len(mock.requests) == calls and Agent.objects.get(id=Agent.objects.first().id).organisation
    )
    play(grid(tmp_path, mock, PROMPTS | {"plain": "Now. {task}"}))
    assert {a.name for a in Agent.objects.filter(version=2)} == {"small + plain", "large + plain"}


def test_a_prompt_is_private_until_it_is_published(tmp_path, mock, client, admin_client):
    row = play(grid(tmp_path, mock, top_p=0.5))["small + careful"]
    page = f"/boards/news/agents/{row['agent_id']}/"
    public = [
        page,
        f"/api/v1{page[:-1]}",
        "/boards/news/variants/",
        "/api/v1/boards/news/results.jsonl",
    ]
    for path in public:
        response = client.get(path)
        assert response.status_code == 200 and b"harbour master" not in response.getvalue()
    assert "top_p = 0.5" in client.get(page).text
    assert "&lt;b&gt;harbour master" in admin_client.get(page).text
    play(grid(tmp_path, mock, top_p=0.5, publish_prompt=True))
    assert "&lt;b&gt;harbour master" in client.get(page).text
    assert client.get(public[1]).json()["settings"]["system"] == SECRET


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"prompts": {"a": "{context}"}}, r"prompts.a.prompt: \{context\} is not"),
        ({"prompts": {"a": "{question}"}}, r"needs \{passage\} or \{task\}"),
        ({"temperature": 3}, r"agents\[1\].temperature"),
        ({"model": "m"}, "only one of model, models"),
        ({"models": [f"m{n}" for n in range(600)]}, "over 1000 agents"),
        (
            {"models": ["SmolLM2-135M"], "protocol": "local", "reasoning_effort": "low"},
            "local model",
        ),
    ],
)
def test_a_bad_grid_is_refused_before_any_call(tmp_path, mock, keys, cause):
    with pytest.raises(CommandError, match=cause):
        play(grid(tmp_path, mock, **keys))
    assert not mock.requests


def test_a_refused_setting_stalls_the_agent_and_is_named(tmp_path, mock):
    mock.respond = lambda body: (
        error(400, "No top_p here.") if "top_p" in body else summariser(body)
    )
    with pytest.raises(CommandError, match="refused the setting top_p"):
        play(grid(tmp_path, mock, top_p=0.5))


def test_a_billed_cost_and_a_warning_reach_the_ledger(tmp_path, mock):
    usage = {"prompt_tokens": 50, "completion_tokens": 50, "cost": 0.25}
    mock.respond = lambda body: completion(summariser(body), usage)
    rows = play(grid(tmp_path, mock, {}, system="word " * 900, input_price=1, output_price=1))
    assert rows["small"]["usd"] == 0.25 and "truncated" in Spend.objects.first().last_error


def test_the_form_takes_settings_tests_with_them_and_keeps_them(mock, settings):
    settings.ENDPOINT_HOSTS = frozenset({"127.0.0.1"})
    owner = submitting.signed_in("owner")
    more = {"settings-system": "Be\r\nexact.", "settings-temperature": "0", "about-link": mock.url}
    assert "is not {task}" in submitting.refusal(owner, more={"settings-prompt": "{text}"})
    owner.post("/agents/new/", submitting.fields(mock.url, more=more | {"test": "e0"}))
    submitting.settle()
    assert mock.requests[0]["temperature"] == 0 and "lighthouse" in prompt_of(mock.requests[0])
    assert not Check.objects.get().endpoint
    agent = submitting.enter(owner, more=more)
    assert agent.call_settings == {"system": "Be\nexact.", "temperature": 0} and agent.link
    assert "Be\nexact." in submitting.page(owner, f"/agents/{agent.id}/change/")


def test_only_an_owner_publishes_a_prompt():
    owner, admin = submitting.signed_in("owner"), submitting.signed_in("admin", is_staff=True)
    agent = submitting.enter(owner, more={"settings-system": SECRET})
    about = {"about-publish_prompt": "on", "about-description": "Mine."}
    assert (
        submitting.signed_in("other").post(f"/agents/{agent.id}/about/", about).status_code == 404
    )
    submitting.press(admin, agent, "about", **about)
    assert (agent.description, agent.publish_prompt) == ("Mine.", False)
    submitting.press(owner, agent, "about", **about)
    assert agent.publish_prompt and Agent.objects.count() == 1


def test_the_api_takes_settings_and_a_description(client):
    owner = submitting.signed_in("owner").user
    auth = {"Authorization": f"Bearer {tokens.issue(owner, 'test')}"}
    call = {"content_type": "application/json", "headers": auth}
    new = {"name": "mine", "endpoints": [{"url": submitting.ELSEWHERE, "model": "m"}]}
    made = client.post(
        "/api/v1/my/agents", new | {"top_p": 0.5, "organisation": "Lab"}, **call
    ).json()
    changed = client.patch(
        f"/api/v1/my/agents/{made['id']}", {"description": "Mine."}, **call
    ).json()
    assert changed == made | {"description": "Mine."} and made["settings"] == {"top_p": 0.5}
    assert made["organisation"] == "Lab"
    refused = client.post("/api/v1/my/agents", new | {"prompt": "{text}"}, **call)
    assert refused.status_code == 400 and "{text} is not" in refused.text
