"""Tournaments as the public sees them."""

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router
from ninja.pagination import paginate

from leaderboard.access import tournaments_for
from mashq.http_api import schemas
from mashq.http_api.common import Pages, PathId, find_board, replies
from tournaments.models import Tournament

router = Router(tags=["Tournaments"])


@router.get("/tournaments", response=replies(list[schemas.Tournament]))
@paginate(Pages)
def tournaments(request: HttpRequest, board: str = "") -> QuerySet[Tournament]:
    """The tournaments of every board, or of the one with that slug, oldest first."""
    listed = tournaments_for(request).order_by("id")
    return listed.filter(board=find_board(request, board)) if board else listed


@router.get("/tournaments/{tournament_id}", response=replies(schemas.TournamentDetail))
def tournament(request: HttpRequest, tournament_id: PathId) -> Tournament:
    return get_object_or_404(tournaments_for(request), id=tournament_id)
