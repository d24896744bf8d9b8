"""The front page, the list of boards, and a board with its tabs and its past."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from django.core.paginator import Paginator
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.functional import SimpleLazyObject

from leaderboard.access import board_or_404, boards_for
from leaderboard.analysis.agreement import has_review
from leaderboard.analysis.breakdown import has_labels
from leaderboard.analysis.detectors import has_second_opinion
from leaderboard.analysis.rulings import has_rulings
from leaderboard.analysis.variants import has_variants
from leaderboard.standings.past import milestone
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import Standings, standings
from leaderboard.views import review, tabs
from leaderboard.views.detectors import compared
from leaderboard.views.page import Context, PageContext, explore
from leaderboard.views.progress import PUBLIC, live_on
from matches.models import Board, Purpose, Run
from roster.errors import Refused
from tournaments.models import Tournament

BOARDS_PER_PAGE = 24


@dataclass(frozen=True, slots=True)
class Tab:
    name: str  # of its URL and its template
    path: str
    title: str
    build: Callable[[PageContext, Standings], Context]
    charted: bool = False
    listed: Callable[[Board], bool] = lambda board: True
    needs_matches: bool = True


TABS = (
    Tab("board", "", "Ranking", tabs.ranking, charted=True),
    Tab("sensitivity", "sensitivity/", "Sensitivity", tabs.lead_changes, charted=True),
    Tab("head-to-head", "head-to-head/", "Head to head", tabs.records),
    Tab("compare", "compare/", "Compare", tabs.comparisons, charted=True),
    Tab("breakdown", "breakdown/", "By kind of task", tabs.by_kind, listed=has_labels),
    Tab("variants", "variants/", "By prompt or model", tabs.by_variant, listed=has_variants),
    Tab("detectors", "detectors/", "Second opinion", compared, listed=has_second_opinion),
    Tab(
        "review",
        "review/",
        "Checked by people",
        review.agreed,
        listed=has_review,
        needs_matches=False,
    ),
    Tab(
        "corrections",
        "corrections/",
        "Corrections",
        review.corrected,
        listed=has_rulings,
        needs_matches=False,
    ),
    Tab("choose", "choose/", "Choose for me", tabs.choices),
)


def home(request: HttpRequest) -> HttpResponse:
    first = _by_relevance(request).first()
    return _tab(request, first, TABS[0]) if first else render(request, "leaderboard/welcome.html")


def index(request: HttpRequest) -> HttpResponse:
    page = Paginator(_by_relevance(request), BOARDS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "leaderboard/boards.html", {"page": page})


def board(request: HttpRequest, slug: str, tab: Tab) -> HttpResponse:
    return _tab(request, board_or_404(request, slug), tab)


def _by_relevance(request: HttpRequest) -> QuerySet[Board]:
    """Boards with results come first, then the open, then those in play, then the latest."""
    tournaments = PUBLIC.filter(board=OuterRef("id"))
    runs = Run.objects.filter(round__board=OuterRef("id"), rated=True, state=Run.State.DONE)
    latest = Subquery(tournaments.order_by("-starts").values("starts")[:1])
    return (
        boards_for(request)
        .filter(purpose=Purpose.RATED)
        .annotate(
            played=Exists(runs),
            live=Exists(tournaments.filter(state=Tournament.State.RUNNING)),
            active=Coalesce(latest, F("created")),
        )
        .order_by("-played", "closed", "-live", "-active", "-id")
    )


def _tab(request: HttpRequest, board: Board, tab: Tab) -> HttpResponse:
    return explore(
        request,
        board,
        "leaderboard/board.html",
        f"leaderboard/tabs/{tab.name}.html",
        partial(tab_results, tab),
        here=reverse(tab.name, args=[board.slug]),
        tab=tab,
        tabs=[each for each in TABS if each is tab or each.listed(board)],
        progress=SimpleLazyObject(partial(live_on, board)),
    )


def tab_results(tab: Tab, ctx: PageContext) -> Context:
    # Only the ranking shows OpenSkill, so no other tab waits for it.
    query = ctx.query if tab is TABS[0] else replace(ctx.query, system="elo")
    table = standings(ctx.board, query)
    if tab.needs_matches and not _rated(table):
        everyone = StandingsQuery(query.weights, retired=True, cost=query.cost)
        return {
            "has_retired": _rated(standings(ctx.board, everyone)),
            "lacks_prices": table.lacks_prices,
        }
    return {
        "rated": True,
        "priced": table.priced,
        "detector": table.detector,
        **tab.build(ctx, table),
    }


def _rated(table: Standings) -> bool:
    return any(row.elo is not None for row in table.rows)


def standings_as_of(request: HttpRequest, slug: str, tournament_id: int) -> HttpResponse:
    """The standings as they were at the end of a tournament."""
    board = get_object_or_404(boards_for(request), slug=slug)
    try:
        as_of = milestone(board, tournament_id)
    except Refused:
        raise Http404 from None
    board = board.scored_by(as_of.scored_by or board.version)
    page, fragment = "leaderboard/past.html", "leaderboard/tabs/board.html"
    return explore(request, board, page, fragment, partial(_past_results, as_of), as_of=as_of)


def _past_results(as_of: Tournament, ctx: PageContext) -> Context:
    table = standings(ctx.board, ctx.query, as_of=as_of)
    if all(row.elo is None for row in table.rows):
        return {"corrections": table.corrections, "lacks_prices": table.lacks_prices}
    return {
        "rated": True,
        "detector": table.detector,
        "corrections": table.corrections,
        **tabs.ranking(ctx, table),
    }
