"""Renders a board as one page that needs no server.

There is no request here, and so no admin: every template shows what it shows a visitor.
"""

import re
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.http import QueryDict
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import mark_safe

from leaderboard.analysis.frontier import AXES, default_axis, tradeoff
from leaderboard.charts.cost_quality import cost_quality
from leaderboard.standings.table import NO_PRICES, Standings, standings
from leaderboard.templatetags.figures import weight
from leaderboard.views import agent, methods
from leaderboard.views.boards import TABS, Tab, tab_results
from leaderboard.views.page import PRESETS, Context, PageContext
from matches.models import Board
from roster.errors import Refused
from roster.models import Agent

BETAS = (0, *(float(f"{m}e{e}") for e in range(-4, 1) for m in (1, 1.5, 2, 3, 5, 7)), 10)
"""The page holds the standings at each of these, and at the board's own β."""
PARTS = ("sensitivity", "breakdown", "variants", "review", "corrections")
"""The tabs that follow the ranking, where the board has them."""
_AS_PART = {"layout": "leaderboard/published/part.html", "published": True}
_LINK_TO_SERVER = re.compile(r'<a\b[^>]*? href="([/?][^"]*)"[^>]*>(.*?)</a>', re.DOTALL)


class _OnePage(PageContext):
    """Lists are whole, and an agent's address is a place on the same page."""

    @classmethod
    def at(cls, board: Board, beta: float) -> PageContext:
        return cls.read(board, QueryDict(urlencode({"beta": weight(beta)})))

    @cached_property
    def setting(self) -> str:
        return ""

    @cached_property
    def agents_url(self) -> str:
        return "#agents/"

    def page(self, items: Any, size: int, name: str = "page") -> Page[Any]:
        return Paginator(items, max(len(items), 1)).page(1)


def own_standings(board: Board) -> Standings:
    """Return the standings at the board's own weights, if it may be published."""
    if board.hidden:
        raise Refused(f"The board {board} is hidden. Show it to visitors before you publish it.")
    table = standings(board, _OnePage.at(board, board.beta).query)
    if table.lacks_prices:
        raise Refused(NO_PRICES)
    if all(row.elo is None for row in table.rows):
        raise Refused(f"No two active agents have met on {board}, so it has no standings yet.")
    return table


def render_page(board: Board, table: Standings, **files: object) -> str:
    """`files` tell the template where its assets and its data are."""
    ctx = _OnePage.at(board, board.beta)
    betas = sorted({*BETAS, board.beta} - (set() if board.alpha else {0}))
    rankings = {weight(beta): _tab(TABS[0], _OnePage.at(board, beta)) for beta in betas}
    shared = ctx.for_templates() | {
        "published": True,
        "priced": table.priced,
        "detector": table.detector,
    }
    listed = [tab for tab in TABS if tab.name in PARTS and tab.listed(board)]
    context = {
        "rankings": rankings,
        "ranking": rankings[weight(board.beta)],
        "presets": {name: beta for name, beta in PRESETS.items() if beta in rankings},
        "parts": {tab.name: _tab(tab, ctx) for tab in listed},
        "costs": _other_costs(ctx, table),
        "agents": _agents(shared, table),
        "method": render_to_string("leaderboard/methods.html", methods.facts() | _AS_PART),
    }
    content = render_to_string("leaderboard/published/content.html", shared | context | files)
    places = {reverse(tab.name, args=[board.slug]): f"#{tab.name}" for tab in listed}
    places[reverse("methods")] = "#method"
    content = mark_safe(
        _LINK_TO_SERVER.sub(lambda link: _relinked(link[1], link[2], places), content)
    )
    return render_to_string(
        "leaderboard/published/page.html", shared | files | {"content": content}
    )


def _tab(tab: Tab, ctx: PageContext) -> str:
    context = ctx.for_templates() | tab_results(tab, ctx) | {"published": True}
    return render_to_string(f"leaderboard/tabs/{tab.name}.html", context)


def _other_costs(ctx: PageContext, table: Standings) -> list[Context]:
    """Draw each cost in which the agents differ, but for that of the ranking's own chart."""
    shown = {name: tradeoff(table.rows, axis) for name, axis in AXES.items()}
    return [
        {
            "id": f"cost-{name}",
            "title": each.axis.title,
            "figure": cost_quality(each, ctx.query.weights, ctx.agent_url),
        }
        for name, each in shown.items()
        if name != default_axis(table.rows) and len(set(map(each.axis.of, each.rows))) > 1
    ]


def _agents(shared: Context, table: Standings) -> list[str]:
    agents = Agent.objects.select_related("owner").prefetch_related("members__endpoint")
    found = agents.in_bulk([row.agent_id for row in table.rows])
    about = agent.described([found[row.agent_id] for row in table.rows], insider=False)
    return [
        render_to_string(
            "leaderboard/published/agent.html",
            shared | each | {"row": row, "field": agent.field_size(row, table.rows)},
        )
        for row, each in zip(table.rows, about, strict=True)
    ]


def _relinked(address: str, words: str, places: dict[str, str]) -> str:
    """Point a link at the part of this page that stands for its target, or else keep its words."""
    path, _, anchor = address.partition("#")
    if path not in places:
        return words
    return f'<a href="{f"#{anchor}" if anchor else places[path]}">{words}</a>'
