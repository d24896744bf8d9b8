"""Tokens, and what they allow. No worker runs, so no endpoint is called."""

import uuid
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from matches.boards import create_board
from matches.models import Run, TaskSet
from matches.tasks import starter
from roster import strategies
from roster.models import Agent
from tests.support.submitting import ELSEWHERE, KEY, signed_in
from tournaments.models import Token, Tournament
from tournaments.web import tokens

pytestmark = pytest.mark.django_db
MINE = "/api/v1/my/agents"
SCHEDULE = "/api/v1/manage/boards/news/tournaments"
ENDPOINT = {"url": ELSEWHERE, "model": "m", "key": KEY}


def bearing(secret):
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})


def program(name="owner", **flags):
    return bearing(tokens.issue(User.objects.create(username=name, **flags), "ci"))


def post(client, path, **body):
    return client.post(path, body, content_type="application/json")


@pytest.fixture
def board():
    starter.install()
    for name in "abc":
        Agent.objects.create(name=name, strategy="single").endpoints.create(url=ELSEWHERE)
    task_set = TaskSet.objects.get(slug=starter.SLUG)
    return create_board("news", task_set, "lexical", tasks_per_match=2)


def test_a_token_is_shown_once_stored_hashed_and_revocable():
    browser = signed_in("owner")
    assert "/tokens/" in browser.get("/agents/").text
    secret = browser.post("/tokens/", {"name": "<b>ci"}).context["secret"]
    assert secret not in browser.get("/tokens/").text + str(Token.objects.values().get())
    assert bearing(secret).get(MINE).status_code == 200
    assert "last used" in browser.get("/tokens/").text
    browser.post(f"/tokens/{Token.objects.get().id}/revoke/")
    assert bearing(secret).get(MINE).status_code == 401


def test_a_closed_accounts_token_stops_working():
    assert program(is_active=False).get(MINE).status_code == 401


def test_an_owner_has_only_so_many_tokens(monkeypatch):
    monkeypatch.setattr(tokens, "MOST_PER_OWNER", 1)
    browser = signed_in("owner")
    pages = [browser.post("/tokens/", {"name": name}).text for name in "ab"]
    assert ["Revoke one first" in page for page in pages] == [False, True]


def test_an_agent_is_entered_practises_and_is_submitted():
    owner = program()
    design = {"strategy": "best-of-n", "options": {"n": 2}, "endpoints": [ENDPOINT]}
    made = post(owner, MINE, name="mine", **design)
    agent = Agent.objects.get()
    assert (made.status_code, made.json()["practised"], agent.options["n"]) == (201, False, 2)
    assert KEY not in made.text + agent.team[0].sealed_key
    submit = f"{MINE}/{agent.id}/submit"
    assert "practice run" in post(owner, submit).json()["detail"]
    Run.objects.update(state=Run.State.DONE)
    assert post(program("other"), submit).status_code == 404
    assert post(owner, submit).json()["state"] == "pending"


@pytest.mark.parametrize("name", strategies.STRATEGIES)
def test_options_that_are_left_out_keep_their_defaults(name):
    endpoint = ENDPOINT | {"protocol": "mashq" if name == "remote" else "openai"}
    team = [endpoint] * strategies.STRATEGIES[name].team_sizes[0]
    assert post(program(), MINE, name="mine", strategy=name, endpoints=team).status_code == 201
    assert Agent.objects.get().options == strategies.build(name, {}).model_dump(mode="json")


@pytest.mark.parametrize(
    ("change", "blamed"),
    [
        ({"name": "a\0b"}, "name"),
        ({"options": {"x": 1}}, "options"),
        ({"endpoints": [ENDPOINT | {"url": "http://127.0.0.1:9/v1"}]}, "endpoints.0.url"),
        ({"endpoints": [ENDPOINT | {"protocol": "local"}]}, "endpoints.0.protocol"),
        ({"endpoints": [ENDPOINT | {"key_env": "HOME"}]}, "key_env"),
        ({"endpoints": [ENDPOINT] * 2}, "one endpoint"),
    ],
)
def test_what_the_form_refuses_is_refused(change, blamed):
    response = post(program(), MINE, **{"name": "mine", "endpoints": [ENDPOINT]} | change)
    assert (response.status_code, Agent.objects.count()) == (400, 0)
    assert blamed in response.json()["detail"]
    assert KEY not in response.text


def test_only_an_admin_schedules_and_one_key_schedules_once(board):
    plan, admin = {"rounds": 2, "key": str(uuid.uuid4())}, program("admin", is_staff=True)
    assert post(program(), SCHEDULE, **plan).status_code == 403
    first, again = (post(admin, SCHEDULE, **plan).json() for _ in range(2))
    assert (len(first["entrants"]), len(first["round_ids"])) == (3, 2)
    assert first["id"] == again["id"] == Tournament.objects.get().id


def test_a_later_tournament_of_chosen_agents(board):
    admin, starts = program(is_staff=True), timezone.now().replace(microsecond=0) + timedelta(1)
    ids = [a["id"] for a in admin.get("/api/v1/manage/boards/news/entrants").json()["items"]]
    for wrong in ({"agents": ids[:1]}, {"agents": []}, {"rounds": 0}, {"starts": "2001-01-01"}):
        assert post(admin, SCHEDULE, **{"rounds": 1} | wrong).status_code == 400
    post(admin, SCHEDULE, rounds=1, agents=ids[:2], starts=starts, budget=3)
    made = Tournament.objects.get()
    assert (made.starts, made.budget, made.jobs.count()) == (starts, 3, 2)


def test_sending_the_token_form_again_makes_no_second_token():
    owner = signed_in("owner")
    pages = [owner.post("/tokens/", {"name": "laptop"}).text for _ in range(2)]
    assert ["Copy your token" in text for text in pages] == [True, False]
    assert owner.user.api_tokens.count() == 1


def test_a_stalled_practice_run_gives_its_reason():
    client = program()
    endpoints = [ENDPOINT | {"protocol": "mashq"}]
    made = post(client, "/api/v1/my/agents", name="mine", endpoints=endpoints)
    agent = Agent.objects.get(id=made.json()["id"], strategy="remote")
    for our_fault in (False, True):
        agent.jobs.update(state="stalled", status="Fix it.", detail="HTTP 401", our_fault=our_fault)
        (wait,) = client.get(f"/api/v1/my/agents/{agent.id}").json()["waits"]
        assert wait["stalled"]
        assert wait["reason"].endswith("Fix it." if our_fault else "Fix it. HTTP 401")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"endpoints": [{}] * 600_000}, "endpoints"),
        ({"endpoints": [ENDPOINT]} | {f"k{n}": 0 for n in range(5000)}, "4,990 more"),
        ({"endpoints": [{}] * 700_000}, "over the limit"),
    ],
)
def test_a_huge_body_gets_a_short_refusal(body, reason):
    refused = post(program(), "/api/v1/my/agents", name="mine", **body)
    assert (refused.status_code, len(refused.content) < 1000) == (400, True)
    assert reason in refused.json()["detail"]
