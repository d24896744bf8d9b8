"""The tables of the public pages as files."""

from collections.abc import Callable

from django.db.models import F
from django.http import (
    Http404,
    HttpRequest,
    HttpResponseBadRequest,
    HttpResponseBase,
)
from django.shortcuts import get_object_or_404

from leaderboard.access import as_asked, board_or_404, runs_of_match, tournaments_for
from leaderboard.analysis.match import SCORE_COLUMNS, score_sheet
from leaderboard.export.formats import download, with_setting
from leaderboard.views import sheets, tournaments
from leaderboard.views.page import PageContext
from leaderboard.views.sheets import Sheet
from matches.models import Board
from roster.errors import Refused


def board_table(request: HttpRequest, slug: str, table: str, format: str) -> HttpResponseBase:
    board = board_or_404(request, slug)
    if table not in sheets.OF_BOARD:
        raise Http404
    return _at_setting(request, board, table, format, sheets.OF_BOARD[table])


def tournament_list(request: HttpRequest, format: str) -> HttpResponseBase:
    columns = ("id", "name", "board_slug", "state", "entrant_count", "round_count", "starts")
    rows = tournaments.newest_first(request).annotate(board_slug=F("board__slug")).values(*columns)
    return download("tournaments", format, columns, rows)


def crosstable(request: HttpRequest, tournament_id: int, format: str) -> HttpResponseBase:
    found = get_object_or_404(tournaments_for(request), id=tournament_id)

    def sheet(ctx: PageContext) -> Sheet:
        agents, records, _ = tournaments.crosstable(found, ctx)
        ids = [id_ for id_, _ in agents]
        return sheets.square([name for _, name in agents], records(ids, ids))

    return _at_setting(
        request, as_asked(request, found.board), f"tournament-{found.id}", format, sheet
    )


def match_scores(request: HttpRequest, run_ids: list[int], format: str) -> HttpResponseBase:
    runs = runs_of_match(request, run_ids)

    def sheet(ctx: PageContext) -> Sheet:
        return Sheet(SCORE_COLUMNS, score_sheet(runs, ctx.query.weights, ctx.cost))

    return _at_setting(request, runs[0].round.board, f"match-{runs[0].id}", format, sheet)


def _at_setting(
    request: HttpRequest,
    board: Board,
    name: str,
    format: str,
    build: Callable[[PageContext], Sheet],
) -> HttpResponseBase:
    try:
        ctx = PageContext.read(board, request.GET)
        columns, rows = build(ctx)
        if format == "csv":
            columns, rows = with_setting(columns, rows, ctx.query.weights, ctx.cost)
        return download(f"{board.slug}-{name}", format, columns, rows)
    except Refused as error:
        return HttpResponseBadRequest(str(error), content_type="text/plain; charset=utf-8")
