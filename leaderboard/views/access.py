"""Which boards a visitor may open."""

from django.http import Http404, HttpRequest

from matches.models import Board


def board_for(request: HttpRequest, slug: str) -> Board | None:
    """A hidden board exists only for admins."""
    board = Board.objects.select_related("task_set").filter(slug=slug).first()
    return board if board and (not board.hidden or request.user.is_staff) else None


def board_or_404(request: HttpRequest, slug: str) -> Board:
    if board := board_for(request, slug):
        return board
    raise Http404
