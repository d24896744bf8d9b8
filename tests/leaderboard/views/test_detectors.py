import pytest
from django.contrib.auth.models import User

from matches.cases import Verdict
from matches.models import Board, DetectorVersion, restamp
from matches.runs import store_scores
from roster.models import Agent, Endpoint
from tests.support.boards import add_round, make_board, make_tournament, measures
from tests.support.judges import marking
from tests.support.mock_endpoint import MockEndpoint, error
from tests.support.pages import text
from tests.support.playing import play, standings, summariser, write_tournament
from tests.support.submitting import settle as work_off
from tournaments.models import Tournament
from tournaments.queue.scheduler import finish_tournaments
from tournaments.web import tokens

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]
MANAGE = "/manage/boards/news/detectors/"


def settle():
    work_off()
    finish_tournaments()


@pytest.fixture
def played(tmp_path):
    with MockEndpoint(summariser) as mock:
        play(write_tournament(tmp_path, [{"name": n, "url": mock.url} for n in ("good", "sloppy")]))
    return Board.objects.get()


@pytest.fixture
def arbiter(settings):
    with MockEndpoint(marking(50)) as mock:
        settings.ENDPOINT_HOSTS = frozenset({"127.0.0.1"})
        yield mock


def test_visitors_see_which_ranks_move_and_can_switch_to_the_other_scores(client):
    board = make_board(detector="lexical")
    field = {name: measures(h) for name, h in {"a": 0.9, "b": 0.8, "c": 0.7, "d": 0.6}.items()}
    round_ = add_round(board, field, tournament=make_tournament(board))
    assert "Second opinion" not in text(client.get("/boards/news/"))
    second = board.versions.create(name="strict", version="2")
    for name, h in {"a": 0.1, "b": 0.3, "d": 0.2}.items():
        run = round_.runs.get(agent__name=name)
        store_scores(second, {run.id: dict.fromkeys(round_.task_ids, Verdict(h))})
    restamp(board.id, [round_.id])

    assert "Second opinion" in text(client.get("/boards/news/"))
    shown = text(client.get("/boards/news/detectors/"))
    assert "3 of 3 ranks move under strict" in shown
    assert "a 1 3 -2 0.900 0.100 b 2 1 +1 0.800 0.300 d 3 2 +1 0.600 0.200" in shown
    switched = client.get("/boards/news/", {"scores": second.id})
    assert "These scores are by strict" in text(switched)
    assert f'name="scores" value="{second.id}"' in switched.text
    rows = client.get("/api/v1/boards/news/standings", {"scores": "strict"}).json()["standings"]
    assert [(row["agent"], row["rank"]) for row in rows] == [("b", 1), ("d", 2), ("a", 3)]
    assert "0.3" in client.get("/boards/news/standings.csv?scores=strict").getvalue().decode()
    assert client.get("/api/v1/boards/news/standings", {"scores": "x"}).status_code == 400


@pytest.mark.parametrize(("model", "shown"), [("acme/Big-1-2026-01-31", True), ("big-10", False)])
def test_a_board_says_when_its_judge_is_also_an_entrant(client, model, shown):
    board = make_board()
    add_round(board, {"own": measures(0.9), "other": measures(0.5)})
    DetectorVersion.objects.update(name="judge", judge=Endpoint.objects.create(model="big-1"))
    Agent.objects.get(name="own").endpoints.create(model=model)
    notice = "The judge, big-1, is also an entrant: own."
    assert (notice in text(client.get("/boards/news/"))) == shown


def test_one_click_upgrades_a_board_and_visitors_see_its_progress(played, admin_client, client):
    DetectorVersion.objects.update(version="old")
    assert "Upgrade now" in text(admin_client.get(MANAGE))
    admin_client.post(f"{MANAGE}{played.ranked_by_id}/", {"adopt": ""})
    assert "0 of 16 stored answers are scored again" in text(client.get("/boards/news/"))
    assert "HX-Refresh" not in admin_client.get(MANAGE, {"live": 1})
    settle()
    assert "HX-Refresh" in admin_client.get(MANAGE, {"live": 1})
    assert Board.objects.get().detector_version != "old"
    first = played.tournaments.get(purpose="rated").id
    assert "version old, which the board ranked by" in text(
        client.get(f"/boards/news/as-of/{first}/")
    )


def test_a_second_opinion_is_estimated_mended_and_then_adopted(played, admin_client, arbiter):
    form = {"detector": "judge", "judge_protocol": "openai", "judge_url": arbiter.url}
    form |= {"judge_model": "big", "judge_input_price": 10, "judge_output_price": 0, "budget": 5}
    estimate = text(admin_client.post(MANAGE, form | {"estimate": ""}))
    assert "The judge needs up to 16 calls" in estimate
    assert DetectorVersion.objects.count() == 1

    arbiter.respond = lambda body: error(401)
    admin_client.post(MANAGE, form | {"judge_key": "sk-wrong"})
    settle()
    assert "The judge big cannot be asked. The key was not accepted" in text(
        admin_client.get(MANAGE)
    )
    assert MANAGE in admin_client.get("/manage/").text

    arbiter.respond = marking(50)
    admin_client.post(MANAGE, form | {"judge_key": "sk-right"})
    settle()
    assert standings("news")["good"]["mean_h"] != 0.5
    calls, judge = len(arbiter.requests), DetectorVersion.objects.get(name="judge")
    admin_client.post(f"{MANAGE}{judge.id}/", {"adopt": ""})
    settle()
    assert (standings("news")["good"]["mean_h"], len(arbiter.requests)) == (0.5, calls)


def test_stopping_a_move_lets_the_board_play_on(played, admin_client):
    admin_client.post(MANAGE, {"detector": "hhem", "adopt": "on"})
    work = Tournament.objects.get(purpose="rescoring")
    admin_client.post(f"{MANAGE}{work.scored_by_id}/", {"stop": ""})
    settle()
    assert (Tournament.objects.get(id=work.id).state, played.detector) == ("cancelled", "lexical")


def test_the_api_starts_a_second_opinion_and_reports_on_it(played, client, arbiter):
    token = tokens.issue(User.objects.create(username="admin", is_staff=True), "ci")
    admin = {"content_type": "application/json", "headers": {"Authorization": f"Bearer {token}"}}
    url, judge = "/api/v1/manage/boards/news/rescorings", {"url": arbiter.url, "model": "big"}
    for bad in ({"protocol": "local", "url": ""}, {"model": ""}, {"concurrency": 0}):
        assert (
            client.post(url, {"detector": "judge", "judge": judge | bad}, **admin).status_code
            == 400
        )
    begun = client.post(url, {"detector": "judge", "judge": judge, "leaders": 2}, **admin).json()
    assert (begun["version"]["judge"], begun["scored"], begun["answers"]) == ("big", 0, 16)
    settle()
    (ended,) = client.get(url, **admin).json()
    assert (ended["state"], ended["scored"]) == ("finished", 16)
    assert ended["version"] in client.get("/api/v1/boards/news").json()["versions"]
