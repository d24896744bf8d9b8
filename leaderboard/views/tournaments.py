"""The list of tournaments, and one tournament with its crosstable."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.functional import SimpleLazyObject

from leaderboard.access import as_asked, tournaments_for
from leaderboard.analysis.head_to_head import MatchRecord, Records, records_in, totals_in
from leaderboard.ratings.results import Ints
from leaderboard.standings import cache
from leaderboard.views.matrix import matrix
from leaderboard.views.page import Context, PageContext, explore
from leaderboard.views.progress import progress
from tournaments.models import Tournament
from tournaments.queue import monitoring

TOURNAMENTS_PER_PAGE = 50
LATEST_EVENTS = 10


def index(request: HttpRequest) -> HttpResponse:
    page = Paginator(newest_first(request), TOURNAMENTS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "leaderboard/tournaments.html", {"page": page})


def newest_first(request: HttpRequest) -> QuerySet[Any]:
    own = Tournament.objects.filter(id=OuterRef("id"))
    counts = {
        name: Subquery(own.annotate(count=Count(related)).values("count"))
        for name, related in (("entrant_count", "jobs"), ("round_count", "rounds"))
    }
    return tournaments_for(request).annotate(**counts).order_by("-starts", "-id")


def tournament(request: HttpRequest, tournament_id: int) -> HttpResponse:
    found = get_object_or_404(tournaments_for(request), id=tournament_id)
    return explore(
        request,
        as_asked(request, found.board),
        "leaderboard/tournament.html",
        "leaderboard/parts/crosstable.html",
        partial(_results, found),
        tournament=found,
        progress=SimpleLazyObject(partial(progress, found, request)),
        events=monitoring.events(found)[:LATEST_EVENTS],
    )


def _results(tournament: Tournament, ctx: PageContext) -> Context:
    names, records, totals = crosstable(tournament, ctx)
    if not names:
        return {}
    shown = matrix(ctx, names, records)
    for line in shown["lines"]:
        line["total"] = totals[line["agent"]["id"]]
    return shown | {"totalled": True}


def crosstable(
    tournament: Tournament, ctx: PageContext
) -> tuple[list[tuple[int, str]], Records, dict[int, MatchRecord]]:
    """The ids and names of those who played, best first, their records, and their totals."""
    snapshot, weights = cache.snapshot(ctx.board, ctx.cost), ctx.query.weights

    def add_up() -> dict[int, MatchRecord]:
        return totals_in(snapshot, snapshot.in_tournament(tournament.id), weights)

    def records(row_ids: Sequence[int], column_ids: Sequence[int]) -> Ints:
        rows = snapshot.in_tournament(tournament.id, snapshot.pairs_between(row_ids, column_ids))
        return records_in(snapshot, rows, weights, row_ids, column_ids)

    totals = snapshot.recent.get(("totals", tournament.id, weights), add_up)
    played = sorted(totals, key=lambda id_: -totals[id_].score)
    names = [(id_, snapshot.profile(id_)["agent"]) for id_ in played]
    return names, records, totals
