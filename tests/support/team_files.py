"""Tournament files with teams, and endpoints that answer them."""

import json

from django.urls import reverse

from roster.models import Agent
from tests.support import teams
from tests.support.mock_endpoint import MockEndpoint, prompt_of
from tests.support.playing import play, run, write_tournament


def respond(body):
    return teams.answer(prompt_of(body), cheap=body["model"] == "small")


def write_tasks(path, numbers):
    rows = ({"id": f"p{n}", "text": teams.passage(n)} for n in numbers)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def team(url, name="team", large_url=None, **options):
    members = [
        {"url": url, "model": "small", "input_price": 0.1, "output_price": 0.4},
        {"url": large_url or url, "model": "large", "input_price": 2.5, "output_price": 10},
    ]
    return {"name": name, "model": None, "strategy": "compete", "options": options, "team": members}


def write(folder, url, tasks=14, agents=None, **keys):
    write_tasks(folder / "passages.jsonl", range(tasks))
    agents = agents or [team(url, mode="single")]
    return write_tournament(folder, [*agents, {"name": "large", "url": url}], **keys)


VIEWS = {"fact checker": "<b>Dredge</b> first.", "reporter": "Sell ferries.", "editor": "Wait."}


def quarrelsome(body):
    """Specialists never agree about the passages with an even number."""
    system = body["messages"][0]["content"]
    role = next((role for role in VIEWS if f"team's {role}." in system), None)
    even = int(respond(body).split()[1]) % 2 == 0
    return VIEWS[role] if role and even else respond(body)


def play_teams(folder, train=False, **options):
    with MockEndpoint(quarrelsome) as mock:
        agents = [team(mock.url, **options), team(mock.url, "routed", mode="single")]
        path = write(folder, mock.url, 14, agents)
        if train:
            run("train_team", path, "--agent", "team")
        return play(path)


def url_of(name, page="team"):
    return reverse(page, args=["news", Agent.objects.filter(name=name).latest("id").id])
