"""Plays on a task set, then follows every link that a visitor or an agent's owner is given."""

import asyncio
import html
import re
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import connection

from matches.models import Board, Round, Task, TaskSet
from matches.tasks.sets import set_withdrawn
from roster.models import Agent
from tests.support.judges import marking
from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import number_in, play, run, summariser, write_passages, write_tournament
from tournaments.files.tournament_file import TournamentFile, set_up
from tournaments.models import Tournament
from tournaments.web import tokens

pytestmark = pytest.mark.django_db(transaction=True)
# From the passage, a good answer and a sloppy one.
SECRETS = {"Oyelaran", "storm-damaged", "Achterberg"}
SKIPPED = ("/static/", "/accounts/")


def crawl(client, starts):
    """Each page's text, for one URL of each path and set of parameter names."""
    pages, waiting = {}, list(starts)
    while waiting:
        url = waiting.pop()
        parts = urlsplit(url)
        shape = parts.path, frozenset(re.findall(r"(\w+)=", parts.query)) - {"alpha", "beta"}
        if shape in pages or parts.netloc or parts.path.startswith(SKIPPED):
            continue
        response = client.get(url)
        assert response.status_code < 500, url
        pages[shape] = response.getvalue().decode()
        links = re.findall(r'(?:href|hx-get)="([^"]+)"', pages[shape])
        waiting += [urljoin(url, html.unescape(link)) for link in links]
    return pages.values()


def api_urls(client):
    """Every GET in the API's own description, filled in with this board's names."""
    runs = list(Round.objects.get().runs.values_list("id", flat=True))
    known = {"slug": "news", "board": "news", "agent": Agent.objects.first().id}
    known |= {"tournament": Tournament.objects.get().id, "round": Round.objects.get().id}
    known |= {"runs": "-".join(map(str, runs)), "run": runs[0]}

    def value(placeholder):
        return str(next((v for name, v in known.items() if name in placeholder[0]), runs[0]))

    paths = client.get("/api/v1/openapi.json").json()["paths"]
    return [re.sub("{.*?}", value, path) for path, methods in paths.items() if "get" in methods]


def exports():
    for command in (["export_tasks", "news"], ["export_results", "--board", "news"]):
        with suppress(CommandError):
            yield run(*command)


def test_a_private_sets_passages_and_answers_are_shown_nowhere(client, tmp_path):
    with MockEndpoint(summariser) as mock:
        agents = [{"name": name, "url": mock.url} for name in ("careful", "sloppy")]
        play(write_tournament(tmp_path, agents, rounds=1, tasks_per_match=2, public=None))
    owner = User.objects.create(username="owner")
    Agent.objects.update(owner=owner)
    starts = ["/", *api_urls(client)]

    def found():
        texts = [*crawl(client, starts), *exports()]
        return {secret for secret in SECRETS for text in texts if secret in text}

    assert Board.objects.get().task_set.public is False
    assert found() == set()
    client.force_login(owner)
    assert found() == set()
    TaskSet.objects.update(public=True)
    assert found() == SECRETS


def test_each_way_in_is_private_until_it_says_public(tmp_path):
    tasks, results = write_passages(tmp_path / "passages.jsonl"), tmp_path / "results.csv"
    results.write_text(
        "round,agent,task,h,calls,tokens,reviews,seconds\n1,a,t,1,1,1,0,1\n1,b,t,0,1,1,0,1"
    )
    agents = [{"name": name, "url": "http://127.0.0.1:9/v1"} for name in "ab"]
    for public, flags in ((None, []), (True, ["--public"])):
        run("import_tasks", tasks, "--name", "mine", *flags)
        run("import_results", results, "--board", "logged", *flags)
        set_up(TournamentFile.read(write_tournament(tmp_path, agents, public=public)), tmp_path)
        assert list(TaskSet.objects.values_list("public", flat=True)) == [bool(public)] * 3


def test_a_hidden_board_is_named_nowhere_until_an_admin_shows_it(client, tmp_path):
    with MockEndpoint(summariser) as mock:
        agents = [{"name": name, "url": mock.url} for name in ("careful", "sloppy")]
        play(write_tournament(tmp_path, agents, rounds=1, tasks_per_match=2, hidden=True))
    starts = ["/", "/tournaments.csv", "/tournaments/1/", *api_urls(client)]

    def seen():
        return any("careful" in page or "Tournament 1" in page for page in crawl(client, starts))

    def hide(hidden):
        changed = client.patch("/api/v1/manage/boards/news", {"hidden": hidden}, **as_admin)
        assert changed.json()["hidden"] is hidden

    token = tokens.issue(User.objects.create(username="admin", is_staff=True), "ci")
    as_admin = {"content_type": "application/json", "headers": {"Authorization": f"Bearer {token}"}}
    assert not seen()
    assert client.get("/api/v1/boards", **as_admin).json()["count"] == 1
    hide(False)
    assert seen()
    hide(True)
    assert not seen()


@pytest.mark.parametrize("strategy", ["single", "q-agent"])
def test_a_withdrawn_task_is_sent_to_nobody_and_stays_out_once_skipped(tmp_path, strategy):
    with MockEndpoint(summariser) as mock, MockEndpoint(marking(90)) as judge:
        agents = [{"name": name, "url": mock.url, "strategy": strategy} for name in "ab"]
        judging = {"detector": "judge", "judge": {"url": judge.url, "model": "arbiter"}}
        file = write_tournament(tmp_path, agents, rounds=1, **judging)
        set_up(TournamentFile.read(file), tmp_path)
        task = Task.objects.get(id=Round.objects.get().task_ids[1])
        set_withdrawn(task, True)
        before = play(file)
    for endpoint in (mock, judge):
        sent = set(map(number_in, endpoint.requests)) - {None}
        assert len(sent) == 3
        assert int(task.key[1:]) not in sent
    assert (before["a"]["tasks"], before["a"]["answer_rate"]) == (3, 1)
    set_withdrawn(task, False)
    assert play(file) == before


def test_a_task_withdrawn_during_play_is_not_sent_from_then_on(tmp_path):
    def withdraw_the_last():
        set_withdrawn(Task.objects.get(id=Round.objects.get().task_ids[-1]), True)
        connection.close()

    async def respond(body):
        if len(mock.requests) == 1:
            await asyncio.to_thread(withdraw_the_last)
            await asyncio.sleep(1.5)
        return summariser(body)

    with MockEndpoint(respond) as mock:
        agents = [{"name": name, "url": mock.url, "model": "m", "concurrency": 1} for name in "ab"]
        play(write_tournament(tmp_path, agents, rounds=1))
    assert len(set(map(number_in, mock.requests))) == 3
