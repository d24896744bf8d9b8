"""The list of tournaments, and one tournament with its crosstable."""

from functools import partial
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.functional import SimpleLazyObject

from leaderboard import cache
from leaderboard.head_to_head import Record
from leaderboard.ratings.results import Ints
from leaderboard.snapshot import Snapshot
from leaderboard.views.explorer import Context, Visit, explore
from leaderboard.views.matrix import Records, matrix
from leaderboard.views.progress import PUBLIC, progress
from matches.scoring import Weights
from tournaments import operations
from tournaments.models import Tournament

TOURNAMENTS_PER_PAGE = 50
LATEST_EVENTS = 10
LISTED = PUBLIC.filter(board__hidden=False).select_related("board")


def index(request: HttpRequest) -> HttpResponse:
    page = Paginator(newest_first(), TOURNAMENTS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "leaderboard/tournaments.html", {"page": page})


def newest_first() -> QuerySet[Any]:
    own = Tournament.objects.filter(id=OuterRef("id"))
    counts = {
        name: Subquery(own.annotate(count=Count(related)).values("count"))
        for name, related in (("entrant_count", "jobs"), ("round_count", "rounds"))
    }
    return LISTED.annotate(**counts).order_by("-starts", "-id")


def tournament(request: HttpRequest, tournament_id: int) -> HttpResponse:
    found = get_object_or_404(PUBLIC.select_related("board__task_set"), id=tournament_id)
    return explore(
        request,
        found.board,
        "leaderboard/tournament.html",
        "leaderboard/parts/crosstable.html",
        partial(_results, found),
        tournament=found,
        progress=SimpleLazyObject(partial(progress, found, request)),
        events=operations.events(found)[:LATEST_EVENTS],
    )


def _results(tournament: Tournament, visit: Visit) -> Context:
    names, records, totals = crosstable(tournament, visit)
    if not names:
        return {}
    shown = matrix(visit, names, records)
    for line in shown["lines"]:
        line["total"] = totals[line["agent"]["id"]]
    return shown | {"totalled": True}


def crosstable(
    tournament: Tournament, visit: Visit
) -> tuple[list[tuple[int, str]], Records, dict[int, Record]]:
    """The ids and names of those who played, best first, their records, and their totals."""
    snapshot = cache.snapshot(visit.board)
    entrants = list(tournament.jobs.values_list("agent_id", flat=True))
    rounds = list(tournament.rounds.values_list("id", flat=True))
    counts = _tally(snapshot, rounds, entrants, visit.view.weights)
    totals = {id_: Record(*counts[at].sum(axis=0).tolist()) for id_, at in snapshot.index.items()}
    played = [id_ for id_, total in totals.items() if total.matches]
    played.sort(key=lambda id_: -totals[id_].score)

    def records(rows: list[int], columns: list[int]) -> list[list[Record | None]]:
        window = counts[np.ix_(*([snapshot.index[i] for i in ids] for ids in (rows, columns)))]
        return [[Record(*cell) if any(cell) else None for cell in row] for row in window.tolist()]

    names = [(id_, snapshot.profiles[snapshot.index[id_]]["agent"]) for id_ in played]
    return names, records, totals


def _tally(snapshot: Snapshot, rounds: list[int], entrants: list[int], weights: Weights) -> Ints:
    """(agents, agents, 3): wins, draws and losses among the entrants, in those rounds."""
    results, size = snapshot.results, len(snapshot.index)
    own = np.isin(results.runs.round, rounds) & np.isin(results.runs.agent, entrants)
    pairs = results.pairs.take(own[results.pairs.first] & own[results.pairs.second])
    first, second = snapshot.pairings.agent_of_run[[pairs.first, pairs.second]]
    points = (2 * results.outcomes(pairs, weights)).astype(int)
    counts = np.zeros((size, size, 3), int)
    np.add.at(counts, (first, second, 2 - points), 1)
    np.add.at(counts, (second, first, points), 1)
    return counts
