"""The tables of the public pages as files."""

from collections.abc import Callable, Sequence
from itertools import chain, islice

from django.db.models import F
from django.http import (
    Http404,
    HttpRequest,
    HttpResponseBadRequest,
    HttpResponseBase,
    StreamingHttpResponse,
)
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from leaderboard.export.formats import Rows, csv_lines, json_array, json_lines
from leaderboard.views import sheets, tournaments
from leaderboard.views.access import board_or_404, tournaments_for
from leaderboard.views.explorer import Visit
from leaderboard.views.match import SCORE_COLUMNS, runs_of_match, score_sheet
from leaderboard.views.sheets import Sheet
from matches.models import Board
from roster.errors import Refused

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "jsonl": "application/jsonl",
}
LINES_AT_ONCE = 500


def download(name: str, format: str, columns: Sequence[str], rows: Rows) -> StreamingHttpResponse:
    if format == "csv":
        # The mark tells a spreadsheet that names are in UTF-8.
        lines = chain(["\ufeff"], csv_lines(columns, rows))
    else:
        lines = chain(json_array(rows) if format == "json" else json_lines(rows))
    chunks = iter(lambda: "".join(islice(lines, LINES_AT_ONCE)), "")
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.{format}")}
    return StreamingHttpResponse(chunks, content_type=MEDIA_TYPES[format], headers=headers)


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

    def sheet(visit: Visit) -> Sheet:
        agents, records, _ = tournaments.crosstable(found, visit)
        ids = [id_ for id_, _ in agents]
        return sheets.square([name for _, name in agents], records(ids, ids) if ids else [])

    return _at_setting(request, found.board, f"tournament-{found.id}", format, sheet)


def match_scores(request: HttpRequest, run_ids: list[int], format: str) -> HttpResponseBase:
    runs = runs_of_match(request, run_ids)

    def sheet(visit: Visit) -> Sheet:
        return Sheet(SCORE_COLUMNS, score_sheet(runs, visit.view.weights))

    return _at_setting(request, runs[0].round.board, f"match-{runs[0].id}", format, sheet)


def _at_setting(
    request: HttpRequest, board: Board, name: str, format: str, build: Callable[[Visit], Sheet]
) -> HttpResponseBase:
    try:
        return download(f"{board.slug}-{name}", format, *build(Visit.read(board, request.GET)))
    except Refused as error:
        return HttpResponseBadRequest(str(error), content_type="text/plain; charset=utf-8")
