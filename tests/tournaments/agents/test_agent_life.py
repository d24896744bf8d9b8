import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web
from allauth.account.models import EmailAddress
from django.apps import apps
from django.core import mail, serializers
from django.db import connection
from django.utils import timezone

from matches.boards import create_board
from matches.models import TaskSet
from roster.models import Agent, Endpoint
from tests.support.mock_endpoint import MockEndpoint, completion, error
from tests.support.playing import number_in, run, standings, summariser, write_passages
from tests.support.processes import eventually
from tests.support.submitting import (
    KEY,
    approved,
    enter,
    fields,
    page,
    press,
    settle,
    signed_in,
)
from tournaments.models import Check, Event, Job, Notice
from tournaments.queue import jobs
from tournaments.scheduling import round_robin
from tournaments.site import notices
from tournaments.worker.loop import work

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]
PRICED = {"input_price": 1, "output_price": 2}


@pytest.fixture
def owner():
    return signed_in("owner")


@pytest.fixture
def admin():
    return signed_in("admin", is_staff=True)


@pytest.fixture
def board(tmp_path):
    run("import_tasks", write_passages(tmp_path / "p.jsonl"), "--name", "news")
    return create_board("news", TaskSet.objects.get(), "lexical", tasks_per_match=3)


@pytest.fixture
def mock(settings, board):
    with MockEndpoint(summariser) as endpoint:
        settings.ENDPOINT_HOSTS = frozenset({f"127.0.0.1:{endpoint.port}"})
        yield endpoint


def connection_test(client, url):
    client.post("/agents/new/", fields(url, **PRICED) | {"test": "e0"}, headers={"HX-Request": "1"})
    settle()
    return page(client, f"/agents/checks/{Check.objects.latest('created').id}/")


def play(board, *agents):
    round_robin.schedule(board, agents, 1, seed=1)
    settle()


def test_a_connection_test_reports_the_answer_and_its_cost(owner, mock):
    mock.respond = lambda body: completion("It <b>shines</b>.", (1000, 500), model="m-2")
    result = connection_test(owner, mock.url)
    assert all(part in result for part in ("It works", "shines", "m-2", "1,500", "$0.002"))
    again = fields(mock.url, check=Check.objects.get().id) | {"look": ""}
    assert "It &lt;b&gt;shines" in owner.post("/agents/new/", again).text
    assert not Agent.objects.exists()


def test_practice_shows_why_an_answer_is_invalid_and_must_come_first(owner, mock):
    mock.respond = lambda body: "I don't know."
    agent = enter(owner, mock.url, **PRICED)
    assert "must finish a practice run" in press(owner, agent, "submit")
    assert "Waiting for a worker" in page(owner, "/agents/")
    settle()
    shown = page(owner, f"/agents/{agent.id}/")
    assert agent.runs.get().answers.scored().first().reason in shown
    assert "it would forfeit" in shown
    assert "going by its latest run" in shown


def test_the_owner_is_told_of_each_decision_and_admins_are_logged(owner, admin, mock, settings):
    agent = enter(owner, mock.url)
    settle()
    settings.SENDS_MAIL = True
    EmailAddress.objects.create(user=owner.user, email="o@example.com", primary=True, verified=True)
    assert "Waiting for an admin" in press(owner, agent, "submit")
    assert "Give a reason" in press(admin, agent, "reject", reason=" ")
    press(admin, agent, "reject", reason="Name your model.")
    assert "Name your model." in page(owner, "/agents/")
    assert "cannot be done" in press(admin, agent, "approve")
    press(owner, agent, "submit")
    for action in ("approve", "verify", "retire"):
        press(admin, agent, action, verified=1)
    notices.deliver()
    assert len(mail.outbox) == Event.objects.filter(actor=admin.user).count() == 4
    assert all(f"/agents/{agent.id}/" in sent.body for sent in mail.outbox)


def test_an_old_version_plays_until_the_new_is_approved_and_keeps_its_results(
    owner, admin, mock, board
):
    first = approved(owner, admin, mock.url)
    play(board, first, approved(owner, admin, mock.url, name="rival", model="sloppy"))
    assert standings("news")["mine"]["provisional"]
    press(admin, first, "verify", verified=1)
    assert not standings("news")["mine"]["provisional"]
    second = enter(owner, mock.url, key="", model="next", path=f"/agents/{first.id}/change/")
    settle()
    press(owner, second, "submit")
    assert first in round_robin.eligible(board)
    press(admin, second, "approve")
    first.refresh_from_db()
    assert (first.state, first.team[0].sealed_key, second.verified) == ("retired", "", False)
    assert "mine" not in standings("news")
    assert standings("news", "--retired")["mine"]["wins"] == 1
    assert {headers["Authorization"] for headers in mock.headers} == {f"Bearer {KEY}"}


def test_a_new_key_wakes_a_stalled_run(owner, mock):
    def locked(body):
        return summariser(body) if "good" in mock.headers[-1]["Authorization"] else error(401)

    mock.respond = locked
    agent = enter(owner, mock.url)
    settle()
    assert "Stalled in its practice run" in page(owner, "/agents/")
    press(owner, agent, "key", endpoint=agent.team[0].id, key="sk-good-key")
    settle()
    assert agent.runs.get().state == "done"


def test_raising_the_cap_wakes_a_capped_run(owner, mock):
    mock.respond = lambda body: completion(summariser(body), (100_000, 100))
    more = {"spending_cap": 0.01}
    agent = enter(owner, mock.url, "mine", "best-of-n", more, concurrency=1, **PRICED)
    settle()
    assert "Raise the cap first" in press(owner, agent, "retry")
    assert "A cap needs a price" in press(owner, agent, "limits", spending_cap=50)
    terms = {"e0-input_price": 1, "e0-output_price": 2, "e0-concurrency": 3}
    press(owner, agent, "limits", spending_cap=50, **terms)
    settle()
    assert (agent.runs.get().state, agent.team[0].concurrency) == ("done", 3)


def test_todays_prices_and_a_change_of_model_show_in_public(owner, admin, mock, board, client):
    agent = approved(owner, admin, mock.url, **PRICED)
    rival = approved(owner, admin, mock.url, name="unpriced")
    public = f"/boards/news/agents/{agent.id}/"
    play(board, agent, rival)
    assert "Model changed" not in page(client, public)
    mock.respond = lambda body: completion(summariser(body), model="cheaper")
    play(board, agent, rival)
    assert all("Model changed" in text for text in (page(client, public), page(owner, "/agents/")))

    stored, calls = standings("news")["mine"]["usd"], len(mock.requests)
    assert standings("news", "--prices", "today")["mine"]["usd"] == pytest.approx(stored)
    press(owner, agent, "limits", **{"e0-input_price": 3, "e0-output_price": 6})
    today = client.get("/api/v1/boards/news/standings?prices=today").json()["standings"]
    assert {r["agent"]: r["usd"] for r in today} == {
        "mine": pytest.approx(3 * stored),
        "unpriced": None,
    }
    table = json.loads(run("standings", "--board", "news", "--format", "json"))
    assert table["priced"][1] == timezone.now().date().isoformat()
    assert (standings("news")["mine"]["usd"], len(mock.requests)) == (stored, calls)
    assert "when the calls were made" in page(client, "/boards/news/")
    assert "at today's prices" in page(client, "/boards/news/?prices=today")


def test_an_echoed_key_shows_nowhere(owner, admin, mock, caplog):
    def echo(body):
        if (number_in(body) or 0) % 2:
            return error(400, f"Bad request from {KEY}")
        return completion(f"{summariser(body)} {KEY}", model=KEY)

    mock.respond = echo
    seen = [connection_test(owner, mock.url)]
    agent = enter(owner, mock.url)
    settle()
    seen.append(page(owner, f"/agents/{agent.id}/"))
    mock.respond = lambda body: error(401, f"Incorrect key: {KEY}")
    press(owner, agent, "practise")
    seen.append(connection_test(owner, mock.url))
    seen += [page(each, f"/agents/{agent.id}/") for each in (owner, admin)]
    assert all("[key]" in text for text in seen)
    seen += [page(owner, "/agents/"), page(owner, f"/agents/{agent.id}/change/")]
    seen += [page(admin, "/manage/"), caplog.text]
    assert Endpoint.objects.get().sealed_key not in "".join(seen)
    seen += [serializers.serialize("json", model.objects.all()) for model in apps.get_models()]
    assert KEY not in "".join(seen)


def test_entries_made_at_once_keep_to_the_cap(board, settings):
    settings.AGENTS_PER_OWNER = 2

    def post(client, name):
        try:
            return client.post("/agents/new/", fields(name=name)).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(post, [signed_in("owner") for _ in "abcd"], "abcd"))
    assert (sorted(statuses), Agent.objects.count()) == ([200, 200, 302, 302], 2)


def web_page(status):
    text = "<!DOCTYPE html><html><head><title>Just a moment</title></head><body>model</body>"
    return web.Response(status=status, text=text, content_type="text/html")


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (lambda: web_page(200), "Change the URL to that of the API"),
        (lambda: web_page(403), "A firewall turned the call away"),
        (lambda: web_page(502), 'The server failed. HTTP 502: a web page titled "Just a moment"'),
        (lambda: web_page(404), "The path /v1/chat/completions was not found"),
        (lambda: error(404, "The model `m` does not exist."), "The model was not found"),
    ],
)
def test_a_failed_test_says_what_was_called_and_what_to_change(owner, mock, reply, advice):
    mock.respond = lambda body: reply()
    result = connection_test(owner, mock.url)
    assert advice in result
    assert f"called m at {mock.url}" in result
    assert "<body>" not in result


def test_a_correction_replaces_a_practice_run_that_hangs(owner, mock):
    async def hang(body):
        while body["model"] == "m" and not mended:
            await asyncio.sleep(0.05)
        return summariser(body)

    def play_on():
        work(until=lambda: bool(mended))
        connection.close()

    mock.respond, mended = hang, []
    agent = enter(owner, mock.url)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(play_on)
        try:
            eventually(lambda: mock.requests)
            enter(owner, mock.url, model="right", path=f"/agents/{agent.id}/change/")
            eventually(lambda: "answers are valid" in page(owner, f"/agents/{agent.id}/"))
        finally:
            mended.append(True)
    assert "Waiting for an admin" in press(owner, agent, "submit")


def test_practice_names_a_member_that_never_answered(owner, mock):
    mock.respond = lambda body: error(401) if body["model"] == "large" else summariser(body)
    second = {"e1-url": mock.url, "e1-model": "large", "e1-key": "sk-wrong"}
    agent = enter(owner, mock.url, strategy="compete", more=second)
    settle()
    shown = page(owner, f"/agents/{agent.id}/")
    assert "Endpoint 2, large," in shown
    assert "Endpoint 1, m," not in shown


def test_an_owner_hears_of_a_stall_that_follows_one_of_the_sites(
    owner, admin, mock, board, settings
):
    agents = [approved(owner, admin, mock.url, name=name) for name in ("mine", "rival")]
    settings.SENDS_MAIL = True
    EmailAddress.objects.create(user=owner.user, email="o@example.com", primary=True, verified=True)
    job = round_robin.schedule(board, agents, 1, seed=1).jobs.first()
    mails = []
    for our_fault in (True, False, False):
        Job.objects.filter(id=job.id).update(state="running")
        job.refresh_from_db()
        jobs.release(job, jobs.Stall("It stalled.", our_fault=our_fault))
        mails.append(Notice.objects.count())
    assert mails == [0, 1, 1]
