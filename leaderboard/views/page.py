"""Serves a page that follows the visitor's α and β: whole, or to htmx as the part that changes."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils.cache import patch_vary_headers
from django_htmx.http import push_url, replace_url, retarget
from django_htmx.middleware import HtmxDetails

from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import Row
from leaderboard.templatetags.figures import weight
from matches.models import Board, Purpose
from matches.scoring import Cost
from roster.errors import Refused
from tournaments.models import Tournament

Context = dict[str, Any]

PRESETS = {"Free": "0", "Light": "0.01", "Heavy": "0.1", "Steep": "1"}
MOST_RETRIES = 12
_SHARED = ("alpha", "beta", "cost", "system", "unverified", "retired", "prices", "scores")
# Requests from these elements are not steps that Back should retrace.
_PASSING = ("slider", "refresh")


@dataclass(frozen=True)
class PageContext:
    """A board and what the visitor asks of it. `params` has no blanks, and always has α and β."""

    board: Board
    query: StandingsQuery
    params: QueryDict

    @classmethod
    def read(cls, board: Board, asked: QueryDict) -> "PageContext":
        query = StandingsQuery.from_params(board, asked)
        params = QueryDict(mutable=True)
        params.update({"alpha": weight(query.weights.alpha), "beta": weight(query.weights.beta)})
        for name, values in asked.lists():
            if name not in params and any(values):
                params.setlist(name, [value for value in values if value])
        return cls(board, query, params)

    @property
    def cost(self) -> Cost:
        return self.query.cost_on(self.board)

    @cached_property
    def setting(self) -> str:
        """The part of the query that a link to another page takes along."""
        return "?" + urlencode({name: self.params[name] for name in _SHARED if name in self.params})

    def link(self, **changes: str) -> str:
        """The same page with those changes, from the top of its list."""
        kept = {name: values for name, values in self.params.lists() if name != "page"}
        return "?" + urlencode({**kept, **changes}, doseq=True)

    def choice(self, name: str, allowed: Collection[str], default: str) -> str:
        value = self.params.get(name, default)
        if value != default and value not in allowed:
            raise Refused(f"{name} must be one of {', '.join(allowed)}, not {value[:30]!r}")
        return value

    def page(self, items: Any, size: int, name: str = "page") -> Page[Any]:
        return Paginator(items, size).get_page(self.params.get(name))

    def agents(self, name: str, rows: Iterable[Row]) -> list[Row]:
        """The rows whose agents' ids the address gives under `name`."""
        by_id = {str(row.agent_id): row for row in rows}
        ids = dict.fromkeys(self.params.getlist(name))
        if not ids.keys() <= by_id.keys():
            raise Refused(f"{name} must be an agent that is listed on this board")
        return [by_id[id_] for id_ in ids]

    def tournament(self) -> Tournament | None:
        """The board's tournament to which the address narrows a list of matches, if any."""
        if not (asked := self.params.get("tournament", "")):
            return None
        id_ = int(asked) if asked.isdecimal() and len(asked) < 19 else 0
        if found := self.board.tournaments.filter(purpose=Purpose.RATED, id=id_).first():
            return found
        raise Refused("tournament must be the id of a tournament of this board")

    @cached_property
    def agents_url(self) -> str:
        """An agent's id and a slash complete it, which spares reversing a URL for every row."""
        return reverse("agent", args=[self.board.slug, 0]).removesuffix("0/")

    def agent_url(self, agent_id: int) -> str:
        return f"{self.agents_url}{agent_id}/{self.setting}"

    def for_templates(self) -> Context:
        names = ("board", "query", "params", "setting", "agents_url", "cost")
        return {name: getattr(self, name) for name in names}


def explore(
    request: HttpRequest,
    board: Board,
    page: str,
    fragment: str,
    build: Callable[[PageContext], Context],
    **context: Any,
) -> HttpResponse:
    """Render `fragment` from what `build` returns, inside `page` unless htmx is asking.

    A setting that is refused gets a 400 with the reason, above results that still hold.
    """
    htmx, problem = HtmxDetails(request), ""
    for asked in _fallbacks(request.GET):
        try:
            ctx = PageContext.read(board, asked)
            context |= build(ctx)
            break
        except Refused as error:
            if htmx or not asked:
                return _refusal(request, str(error))
            problem = problem or str(error)
    context |= ctx.for_templates() | {"fragment": fragment}
    here = context.setdefault("here", request.path)
    if htmx:
        response = render(request, "leaderboard/parts/results.html", context)
        _record(response, htmx, f"{here}?{ctx.params.urlencode()}")
    else:
        context |= {"problem": problem, "presets": PRESETS}
        response = render(request, page, context, status=400 if problem else 200)
    patch_vary_headers(response, ["HX-Request"])
    return response


def _fallbacks(asked: QueryDict) -> Iterator[QueryDict]:
    """The parameters as asked, then without each in turn, then the weights alone, then none."""
    names = list(asked)
    choices = [names, *([n for n in names if n != bad] for bad in names[:MOST_RETRIES])]
    for kept in (*choices, ["alpha", "beta"], []):
        yield QueryDict(urlencode({n: asked.getlist(n) for n in kept}, doseq=True))


def _refusal(request: HttpRequest, problem: str) -> HttpResponse:
    response = render(request, "leaderboard/parts/problem.html", {"problem": problem}, status=400)
    return retarget(response, "#problem")


def _record(response: HttpResponse, htmx: HtmxDetails, url: str) -> None:
    if htmx.trigger == "search":
        replace_url(response, url)
    elif htmx.trigger not in _PASSING and url != htmx.current_url_abs_path:
        push_url(response, url)
