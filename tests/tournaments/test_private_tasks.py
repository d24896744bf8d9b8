"""Plays on a task set, then follows every link that a visitor or an agent's owner is given."""

import html
import re
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError

from matches.models import Board, Round, TaskSet
from roster.models import Agent
from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import play, run, summariser, write_tournament
from tournaments.models import Tournament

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
        play(write_tournament(tmp_path, agents, rounds=1, tasks_per_match=2, private=True))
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
