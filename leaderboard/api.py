"""The public JSON API."""

from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Query, Schema
from ninja.errors import HttpError
from ninja.renderers import BaseRenderer

from leaderboard.standings import View, standings
from leaderboard.views.access import board_for
from roster.errors import Refused

OPENSKILL_WAIT_SECONDS = 60


class _Renderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return orjson.dumps(data)


api = NinjaAPI(title="MAS-HQ Arena", version="1", docs_url=None, renderer=_Renderer())


class ViewQuery(Schema):
    """Text, because pages, commands and the API all leave the reading to `View.from_query`."""

    alpha: str = ""
    beta: str = ""
    system: str = "elo"
    unverified: str = "false"
    retired: str = "false"
    prices: str = "stored"


@api.exception_handler(Refused)
def _refused(request: HttpRequest, error: Exception) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=400)


@api.get("/boards/{slug}/standings")
def board_standings(request: HttpRequest, slug: str, query: Query[ViewQuery]) -> HttpResponse:
    """The leaderboard at the given weights, best first. They default to the board's own."""
    board = board_for(request, slug) if slug.isprintable() else None
    if board is None:
        raise HttpError(404, f"There is no board {slug[:60]!r}.")
    table = standings(board, View.from_query(board, query.dict()), wait=OPENSKILL_WAIT_SECONDS)
    if table.ready:
        return api.create_response(request, table.as_json(), status=200)
    busy = {"detail": "OpenSkill is still being worked out for this board. Ask again shortly."}
    response = api.create_response(request, busy, status=503)
    response["Retry-After"] = "10"
    return response
