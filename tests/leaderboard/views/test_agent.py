import pytest

from roster.models import Agent, Endpoint
from tests.support.pages import agent_id, change_agent, figures, match_url, text, trio

pytestmark = pytest.mark.django_db


def url(name):
    return f"/boards/news/agents/{agent_id(name)}/"


def test_it_shows_rank_history_and_matches(client):
    board = trio(trio())
    response = client.get(url("lean"))
    assert "2 of 3" in text(response)
    assert [m.result for m in response.context["page"]].count("loss") == 2
    assert match_url(board.rounds.first(), "thorough", "lean") in response.text
    assert len(figures(response)["skill"]["data"][0]["y"]) == 2
    assert "1 of 3" in text(client.get(url("lean"), {"beta": "0.1"}))


def test_matches_can_be_narrowed_to_one_rival(client):
    trio()
    (match,) = client.get(url("lean"), {"rival": agent_id("weak")}).context["page"]
    assert (match.result, match.rivals[0].agent) == ("win", "weak")


def test_a_retired_agent_keeps_its_page_and_a_stranger_has_none(client):
    change_agent(trio(), "weak", state="retired")
    assert "weak Retired" in text(client.get(url("weak")))
    Agent.objects.create(name="draft", state="draft")
    assert client.get(url("draft")).status_code == 404


def test_addresses_and_prompts_are_for_the_owner_and_staff(client, admin_client, django_user_model):
    owner = django_user_model.objects.create_user("ann")
    change_agent(trio(), "lean", owner=owner, options={"n": 4, "system": "secret prompt"})
    endpoint = Endpoint.objects.create(url="https://secret.example/v1", model="small-1")
    Agent.objects.get(name="lean").members.create(endpoint=endpoint)
    public = text(client.get(url("lean")))
    assert "small-1" in public and "n = 4" in public and "secret" not in public
    client.force_login(owner)
    for insider in (client, admin_client):
        shown = text(insider.get(url("lean")))
        assert "secret.example" in shown and "secret prompt" in shown
