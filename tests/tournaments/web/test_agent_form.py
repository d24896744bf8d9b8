import re
from typing import ClassVar, Literal

import pytest
from pydantic import Field

from matches.models import Board
from roster import keys
from roster.models import Agent, Endpoint
from roster.strategies import STRATEGIES, build
from roster.strategies.basic import Single
from tests.support.submitting import KEY, enter, fields, page, press, refusal, signed_in
from tournaments.models import Check, Job, Tournament

pytestmark = pytest.mark.django_db


class Relay(Single):
    """Passes a task along the team."""

    team_sizes: ClassVar[range] = range(2, 5)
    mode: Literal["quick", "slow"] = "quick"
    eager: bool = True
    floor: float | None = Field(default=None, ge=0, le=1, description="Stop at this H.")


@pytest.fixture
def owner():
    return signed_in("owner")


def key_of(agent):
    return keys.unseal(agent.team[0].sealed_key)


def test_a_provider_gives_the_url_and_makes_costs_metered(owner):
    agent = enter(owner, "", provider="anthropic", key=f" Bearer {KEY} ")
    (endpoint,) = agent.team
    assert (endpoint.protocol, endpoint.url) == ("anthropic", "https://api.anthropic.com/v1")
    assert (agent.state, agent.metered, key_of(agent)) == ("draft", True, KEY)
    assert agent.jobs.get().tournament.purpose == "practice"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"url": "https://127.0.0.1/v1"}, "not on the public internet"),
        ({"url": "http://api.example.com/v1"}, "must use HTTPS"),
        ({"url": f"https://api.example.com/v1?key={KEY}"}, "Take the key or password out"),
        ({"url": "", "protocol": "local", "model": "/etc"}, "Select a valid choice"),
        ({"model": ""}, "Name the model"),
        ({"key": "two words"}, "A key has no spaces"),
        ({"provider": "openai", "key": ""}, "OpenAI needs a key"),
        ({"input_price": 1}, "Give both prices"),
        ({"input_price": "nan", "output_price": 1}, "Enter a number"),
        ({"protocol": "mashq", "strategy": "best-of-n"}, "its strategy must be remote"),
        ({"name": "a\u202eb"}, "needs visible characters"),
        ({"strategy": "psychic"}, "Select a valid choice"),
        ({"strategy": "best-of-n", "more": {"best-of-n-n": 99}}, "less than or equal to 32"),
        ({"more": {"spending_cap": 5}}, "A cap needs a price"),
    ],
)
def test_bad_input_is_refused_with_its_reason(owner, changes, reason):
    assert reason in refusal(owner, **changes)
    assert not Endpoint.objects.exists()


def test_a_submission_cannot_name_an_environment_variable(owner):
    agent = enter(owner, key="", key_env="HOME", more={"key_env": "HOME"})
    assert (agent.team[0].key_env, agent.team[0].owner) == ("", owner.user)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy_keeps_its_defaults_when_its_fields_are_left_as_shown(owner, strategy):
    shown = owner.get("/agents/new/").context["form"].options[strategy]
    data = {field.html_name: field.value() for field in shown if field.value() is not None}
    form = type(shown)(strategy, data, {})
    assert form.is_valid(), form.errors
    assert build(strategy, form.cleaned_data) == build(strategy, {})


def test_a_new_strategy_gets_its_fields_and_its_team(owner, monkeypatch):
    monkeypatch.setitem(STRATEGIES, "relay", Relay)
    blank = page(owner, "/agents/new/")
    assert "Passes a task along the team." in blank
    assert "Stop at this H." in blank
    assert "Give the endpoint's URL" in refusal(owner, strategy="relay")
    more = {"e1-url": "b.example.com", "e1-model": "large", "relay-mode": "slow", "relay-floor": 1}
    agent = enter(owner, strategy="relay", more=more)
    assert agent.options == {"mode": "slow", "eager": False, "floor": 1}
    assert [endpoint.model for endpoint in agent.team] == ["m", "large"]


def test_names_are_unique_whatever_their_case(owner):
    enter(owner, name="Éclair one")
    assert "is taken" in refusal(signed_in("other"), name="éCLAIR  ONE")


def test_a_submission_cannot_pass_as_an_agent_of_the_operators(owner):
    Agent.objects.create(scope="news", name="house").endpoints.add(Endpoint.objects.create())
    assert "is taken" in refusal(owner, name="House")


@pytest.mark.parametrize(
    "roles", ["[" * 100_000, '{"a": "\\u0000", "b": "c"}'], ids=["deep", "nul"]
)
def test_an_option_in_json_that_cannot_be_stored_is_refused(owner, roles):
    second = {"e1-url": "https://api.example.com/v1", "e1-model": "n", "compete-roles": roles}
    assert "Enter a valid JSON" in refusal(owner, strategy="compete", more=second)


def test_the_cause_of_a_fault_of_ours_is_for_admins_alone(owner):
    agent = enter(owner)
    Job.objects.update(state="stalled", our_fault=True, detail="the judge's account 77123")
    Tournament.objects.update(purpose="rated", state="running")
    Board.objects.update(hidden=False)
    pages = [f"/agents/{agent.id}/", Job.objects.get().tournament.get_absolute_url()]
    admin = signed_in("admin", is_staff=True)
    assert [path for path in pages if "77123" in page(admin, path)] == pages
    assert not [path for path in ["/agents/", *pages] if "77123" in page(owner, path)]
    Tournament.objects.update(purpose="practice")
    Job.objects.update(state="done")
    assert "77123" not in page(owner, pages[0])


def test_entries_are_capped_and_retiring_frees_a_place(owner, settings):
    settings.AGENTS_PER_OWNER = 1
    first = enter(owner)
    assert "limit of 1 agent." in refusal(owner, name="second")
    assert "limit of 1 agent." in owner.get("/agents/new/", follow=True).text
    press(owner, first, "retire")
    assert "a retired agent of yours" in refusal(owner)
    assert "whose results keep the name" in refusal(signed_in("other"))
    enter(owner, name="second")
    assert "limit of 1 agent." in refusal(owner, path=f"/agents/{first.id}/change/")


def test_without_javascript_the_form_keeps_the_key_sealed_for_one_owner_and_origin(owner):
    tested = owner.post("/agents/new/", fields(name="") | {"test": "e0"}).text
    assert "Waiting for a worker" in tested
    assert "is required" not in tested
    assert KEY not in tested + str(Check.objects.get().endpoint)
    held = re.search(r'name="e0-held" value="([^"]+)"', tested)[1]
    assert "Type the key again" in refusal(signed_in("other"), key="", held=held)
    assert "Type the key again" in refusal(owner, "https://b.example.com", key="", held=held)
    assert "Type the key again" in refusal(owner, key="", held=keys.seal(KEY))
    assert key_of(enter(owner, key="", held=held)) == KEY


def test_a_draft_is_changed_in_place_and_its_key_stays_with_its_origin(owner):
    agent = enter(owner)
    path = f"/agents/{agent.id}/change/"
    assert "give the key again" in refusal(owner, "https://b.example.com", key="", path=path)
    changed = enter(owner, "https://api.example.com/v2", key="", model="new", path=path)
    assert (changed, changed.model, key_of(changed)) == (agent, "new", KEY)
    assert Endpoint.objects.exclude(sealed_key="").count() == 1


@pytest.mark.parametrize("state", [{"state": "pending"}, {"state": "approved"}, {"played": True}])
def test_an_agent_that_others_rely_on_is_never_changed_in_place(owner, state):
    agent = enter(owner)
    Agent.objects.update(**state)
    newer = enter(owner, model="new", path=f"/agents/{agent.id}/change/")
    agent.refresh_from_db()
    assert (newer.version, newer.state, agent.model, agent.team[0].model) == (2, "draft", "m", "m")
    assert owner.get(f"/agents/{agent.id}/change/").url == f"/agents/{newer.id}/change/"


def test_names_stay_text(owner):
    markup = "<img src=x>"
    agent = enter(owner, name=markup, model=markup)
    for path in ("/agents/", f"/agents/{agent.id}/", f"/agents/{agent.id}/change/"):
        text = owner.get(path).text
        assert "&lt;img src=x&gt;" in text
        assert markup not in text


def test_the_turn_protocols_schema_is_public(client):
    assert {"Turn", "Move"} <= client.get("/protocol/schema.json").json()["$defs"].keys()


def test_a_key_is_held_while_its_url_is_corrected(owner):
    def held(url, **more):
        return re.search(r'name="e0-held" value="([^"]+)"', refusal(owner, url, **more))[1]

    token = held("https://api .example.com", key="", held=held("https://api. example.com"))
    assert "Type the key again" in refusal(signed_in("other"), key="", held=token)
    assert key_of(enter(owner, key="", held=token)) == KEY


def test_the_turn_protocol_brings_its_strategy(owner):
    assert enter(owner, protocol="mashq").strategy == "remote"


def test_saving_twice_makes_one_agent(owner):
    assert enter(owner) == enter(owner)
    assert Job.objects.count() == 1
    assert "is taken" in refusal(owner, model="another")


def test_a_new_key_alone_makes_no_new_version(owner):
    agent = enter(owner)
    Agent.objects.update(state="approved", verified=True)
    same = enter(owner, key="sk-second", concurrency=3, path=f"/agents/{agent.id}/change/")
    assert (same, same.state, same.verified) == (agent, "approved", True)
    assert (key_of(same), same.team[0].concurrency, Job.objects.count()) == ("sk-second", 3, 1)


def two_versions(owner, **second):
    first = enter(owner)
    Agent.objects.update(state="approved")
    return first, enter(owner, model="new", path=f"/agents/{first.id}/change/", **second)


def test_a_key_is_replaced_in_each_version_that_holds_it(owner):
    first, second = two_versions(owner)
    said = press(owner, second, "key", endpoint=second.team[0].id, key="sk-second")
    assert "replaced in version 1 and version 2" in said
    assert key_of(first) == key_of(second) == "sk-second"


@pytest.mark.parametrize("other", [{"key": "sk-its-own"}, {"url": "https://b.example.com"}])
def test_a_version_with_another_key_or_host_keeps_its_key(owner, other):
    first, second = two_versions(owner, **other)
    said = press(owner, second, "key", endpoint=second.team[0].id, key="sk-second")
    assert "Another is used by version 1" in said
    assert key_of(first) == KEY


def test_retiring_takes_every_version_unless_one_is_named(owner):
    first, second = two_versions(owner)
    assert "goes on as version 1" in press(owner, second, "retire", alone="")
    third = enter(owner, model="newer", path=f"/agents/{second.id}/change/")
    press(owner, third, "retire")
    assert set(Agent.objects.values_list("state", flat=True)) == {"retired"}
    assert key_of(first) == ""


def test_the_form_links_to_the_schema_of_the_turn_protocol(admin_client):
    assert 'href="/protocol/schema.json"' in admin_client.get("/agents/new/").text
