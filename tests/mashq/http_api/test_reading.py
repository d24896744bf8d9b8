"""Reading through the API."""

import json
import re
import time

import pytest
from django.contrib.staticfiles import finders

from mashq.http_api import api, limits, schemas
from matches.models import Answer, Board, Round, Score, Task, TaskSet
from roster.models import Agent
from tests.support.boards import add_round, make_board, make_tournament
from tests.support.pages import LEAN, THOROUGH, WEAK, agent_id, match_url, trio
from tests.support.submitting import ELSEWHERE

pytestmark = pytest.mark.django_db
BOARD = "/api/v1/boards/news"


@pytest.fixture(autouse=True)
def board():
    board = make_board()
    return trio(board, tournament=make_tournament(board))


@pytest.fixture
def match(board):
    return "/api/v1" + match_url(board.rounds.get(), "thorough", "lean").removesuffix("/")


def test_lists_come_in_pages(client):
    page = client.get(f"{BOARD}/agents", {"limit": 1, "offset": 1}).json()
    assert (page["count"], [each["agent"] for each in page["items"]]) == (3, ["lean"])
    assert (
        client.get(f"{BOARD}/agents/{agent_id('lean')}").json().items() >= page["items"][0].items()
    )


@pytest.mark.parametrize(
    "path",
    [
        "/agents?limit=0",
        f"/agents?offset={10**30}",
        f"/agents/{10**30}",
        "/matches?agent=x",
        "/matches?beta=nan",
        "/curves/cost-quality?axis=h",
        "/curves/sensitivity?group=2",
        "/standings?as_of=%C2%B2",
        "/results.xml",
    ],
)
def test_bad_input_gets_one_sentence(client, path):
    response = client.get(BOARD + path)
    assert (response.status_code, type(response.json()["detail"])) == (400, str)


@pytest.mark.parametrize("system", ["elo", "openskill"])
def test_the_standings_fit_their_schema(client, system):
    reply = client.get(f"{BOARD}/standings", {"system": system}).json()
    checked = schemas.Standings.model_validate(reply)
    assert checked.model_dump(mode="json", exclude_unset=True) == reply


def test_curves(client):
    points = client.get(f"{BOARD}/curves/cost-quality", {"axis": "tokens"}).json()["points"]
    seen = [(point["agent"], point["cost"], point["frontier"]) for point in points]
    assert seen == [("lean", 100, True), ("weak", 150, False), ("thorough", 400, True)]
    swept = client.get(f"{BOARD}/curves/sensitivity").json()
    first, second = swept["leads"]
    assert (first["agent_ids"], first["high"]) == ([agent_id("thorough")], pytest.approx(0.02))
    assert (second["agent_ids"], second["high"]) == ([agent_id("lean")], None)
    assert {len(curve["elo"]) for curve in swept["curves"]} == {len(swept["ratios"])}


def test_matches_of_the_board_and_of_one_agent(client, board):
    add_round(board, {"thorough": THOROUGH, "lean": LEAN, "weak": WEAK}, together=True)
    newest, *older = client.get(f"{BOARD}/matches").json()["items"]
    assert (newest["own"]["agent"], len(newest["rivals"]), len(older)) == ("thorough", 2, 3)
    assert len(client.get(f"/api/v1/matches/{newest['id']}").json()["sides"]) == 3
    own = client.get(f"{BOARD}/matches", {"agent": agent_id("weak")}).json()["items"]
    assert [each["result"] for each in own] == ["loss"] * 3


@pytest.mark.parametrize(("beta", "winners"), [(0.01, [True, False]), (0.1, [False, True])])
def test_a_match_at_any_weights(client, match, beta, winners):
    sides = client.get(match, {"beta": beta}).json()["sides"]
    assert [side["winner"] for side in sides] == winners
    assert (sides[0]["q"], sides[0]["tokens"]) == (pytest.approx(0.9 - 4 * beta), 1600)


def test_answers_leave_out_withdrawn_tasks_and_an_endpoints_own_words(client, match):
    Task.objects.filter(key="1-0").update(withdrawn=True)
    failed = Answer.objects.filter(run__agent__name="lean")
    failed.update(text="")
    Score.objects.filter(answer__in=failed).update(
        valid=False, reason="The server failed: account 4711"
    )
    page = client.get(f"{match}/answers", {"limit": 1}).json()
    (task,) = page["items"]
    assert (page["count"], task["passage"]) == (3, "Passage 1-1.")
    shown = [(answer["text"], answer["reason"]) for answer in task["answers"]]
    assert shown == [("Answer of thorough to 1-1.", ""), ("", "The server failed.")]


@pytest.mark.parametrize(("model", "flag"), [(Round, "over"), (TaskSet, "public")])
def test_texts_wait_for_the_round_to_end_on_a_public_set(client, match, model, flag):
    assert b"Answer of" in client.get(f"{BOARD}/results.csv").getvalue()
    model.objects.update(**{flag: False})
    assert client.get(f"{match}/answers").status_code == 403
    assert b"Answer of" not in client.get(f"{BOARD}/results.csv").getvalue()


def test_hidden_boards_and_practice_are_in_no_list(client, board, match):
    tournament = board.tournaments.get()
    assert len(client.get(f"/api/v1/tournaments/{tournament.id}").json()["entrants"]) == 3
    board.tournaments.create(name="Practice", purpose="practice", deadline=tournament.deadline)
    assert client.get("/api/v1/tournaments", {"board": "news"}).json()["count"] == 1
    Board.objects.update(hidden=True)
    for name in ("boards", "tournaments"):
        assert client.get(f"/api/v1/{name}").json() == {"items": [], "count": 0}
    for path in (match, f"{match}/answers", f"/api/v1/tournaments/{tournament.id}"):
        assert client.get(path).status_code == 404


def test_no_reply_names_an_endpoint(client, match):
    for agent in Agent.objects.all():
        agent.endpoints.create(url=ELSEWHERE, sealed_key="sealed")
    paths = ["", "/agents", "/standings", "/matches", "/curves/sensitivity", "/results.jsonl"]
    for path in [*(BOARD + each for each in paths), match, f"{match}/answers"]:
        response = client.get(path)
        assert response.status_code == 200
        assert not re.search(b"example.com|sealed", response.getvalue())


def test_the_export_streams_every_answer(client):
    response = client.get(f"{BOARD}/results.jsonl")
    assert response.streaming
    assert len([json.loads(line) for line in response.getvalue().splitlines()]) == 12


def test_a_limit_holds_for_one_address_and_one_minute(client, monkeypatch):
    monkeypatch.setattr(limits.EXPORTS, "most", 1)
    now, path = 10**9 * 60 + 15, f"{BOARD}/results.csv"
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: now)
        assert client.get(path).status_code == 200
        refused = client.get(path)
        assert (refused.status_code, refused["Retry-After"]) == (429, "45")
        assert client.get(path, REMOTE_ADDR="127.0.0.2").status_code == 200
        now += 45
        assert client.get(path).status_code == 200


def test_the_reference_page_loads_only_our_own_files(client):
    page = client.get("/api/v1/docs").text
    files = re.findall(r'(?:src|href)="/static/([^"?]+)', page)
    assert "//" not in page
    assert len(set(files)) == 5 and 'href="/methods/"' in page
    assert all(finders.find(name) for name in files)
    assert "/api/v1/boards/{slug}/standings" in api.get_openapi_schema()["paths"]
