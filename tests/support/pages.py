"""Boards for the page tests, and ways to read a page."""

import html
import json
import re

import numpy as np
from django.utils.html import strip_tags

from matches.models import restamp
from roster.models import Agent
from tests.support.boards import add_round, make_board, measures

HTMX = {"HX-Request": "true"}
# P is 4 for "thorough" and 0.75 for "lean", so they break even at β = 0.065 / 3.25 = 0.02.
THOROUGH = measures(0.9, calls=4, tokens=400, reviews=3, seconds=4, usd=0.004)
LEAN = measures(0.835, usd=0.001)
WEAK = measures(0.3, tokens=150)


def trio(board=None, **round_options):
    board = board or make_board()
    add_round(board, {"thorough": THOROUGH, "lean": LEAN, "weak": WEAK}, **round_options)
    return board


def crowd(size, slug="crowd", rounds=1, **round_options):
    """Agents named agent-000 and so on, each more factual and dearer than the last, on average."""
    board, rng = make_board(slug), np.random.default_rng(0)
    for _ in range(rounds):
        runs = {
            f"agent-{i:03}": measures(
                rng.uniform(0, 0.2, 4) + 0.7 * i / size, tokens=rng.uniform(50, 300) + 5 * i
            )
            for i in range(size)
        }
        add_round(board, runs, **round_options)
    return board


def agent_id(name):
    return Agent.objects.get(name=name).id


def change_agent(board, name, /, **changes):
    Agent.objects.filter(name=name).update(**changes)
    restamp(board.id)


def match_url(round_, *names):
    return f"/matches/{'-'.join(str(round_.runs.get(agent__name=n).id) for n in names)}/"


def text(response):
    return " ".join(html.unescape(strip_tags(response.text.replace("</t", " </t"))).split())


def listed(response):
    return [line["row"].agent for line in response.context["lines"]]


def figures(response):
    found = re.findall(r'data-chart="([^"]+)" value="([^"]*)"', response.text)
    return {name: json.loads(html.unescape(value)) for name, value in found}
