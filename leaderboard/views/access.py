"""Which boards and tournaments a request may see. A hidden board exists only for admins."""

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from matches.models import Board
from tournaments.models import Tournament
from tournaments.web import tokens


def is_admin(request: HttpRequest) -> bool:
    """Whether an admin asks, by a session or by an API token."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    user = tokens.owner_of(token) if scheme.lower() == "bearer" else None
    return bool((user or request.user).is_staff)


def boards_for(request: HttpRequest) -> QuerySet[Board]:
    boards = Board.objects.select_related("task_set")
    return boards if is_admin(request) else boards.filter(hidden=False)


def tournaments_for(request: HttpRequest) -> QuerySet[Tournament]:
    rated = Tournament.objects.filter(practice=False).select_related("board__task_set")
    return rated if is_admin(request) else rated.filter(board__hidden=False)


def board_or_404(request: HttpRequest, slug: str) -> Board:
    return get_object_or_404(boards_for(request), slug=slug)


def require_visible(request: HttpRequest, board: Board) -> None:
    if board.hidden and not is_admin(request):
        raise Http404
