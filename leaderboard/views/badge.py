"""An agent's rank as a small picture, for a README."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import render

from leaderboard.access import board_or_404, profile_or_404
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
from leaderboard.templatetags.figures import weight
from matches.models import Board
from roster.errors import Refused

LETTER_PIXELS, PADDING_PIXELS = 6.4, 12
FIRST, RANKED, UNRANKED = "#1a7f37", "#0b62b8", "#666666"


def badge(request: HttpRequest, slug: str, agent_id: int) -> HttpResponse:
    board = board_or_404(request, slug)
    profile_or_404(board, agent_id)
    try:
        query = replace(
            StandingsQuery.from_params(board, request.GET), system="elo", prices="stored"
        )
    except Refused as error:
        return HttpResponseBadRequest(str(error), content_type="text/plain; charset=utf-8")
    label, (place, colour) = _label(board, query), _place(board, query, agent_id)
    left, right = _width(label), _width(place)
    context = {"label": label, "place": place, "colour": colour, "left": left, "right": right}
    return render(request, "leaderboard/badge.svg", context, "image/svg+xml; charset=utf-8")


def _label(board: Board, query: StandingsQuery) -> str:
    """The label names any setting but the board's own, so that none can pass for the default."""
    notes = [
        f"α = {weight(query.weights.alpha)}" * (query.weights.alpha != board.alpha),
        f"β = {weight(query.weights.beta)}" * (query.weights.beta != board.beta),
        f"cost = {query.cost}" * (query.cost_on(board) != board.cost),
        "with provisional" * query.unverified,
        "with retired" * query.retired,
    ]
    return ", ".join([f"MAS-HQ {board.slug}", *filter(None, notes)])


def _place(board: Board, query: StandingsQuery, agent_id: int) -> tuple[str, str]:
    rows = standings(board, query).rows
    row = next((row for row in rows if row.agent_id == agent_id), None)
    if row is None or row.rank is None:
        return "provisional" if row else "retired", UNRANKED
    field = sum(1 for other in rows if other.rank and other.group == row.group)
    return f"#{row.rank} of {field}", FIRST if row.rank == 1 else RANKED


def _width(text: str) -> int:
    return round(LETTER_PIXELS * len(text)) + PADDING_PIXELS
