"""The standings as they were at the end of a tournament."""

from functools import partial

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from leaderboard.access import boards_for
from leaderboard.standings.past import milestone
from leaderboard.standings.table import standings
from leaderboard.views import tabs
from leaderboard.views.page import Context, PageContext, explore
from roster.errors import Refused
from tournaments.models import Tournament


def standings_as_of(request: HttpRequest, slug: str, tournament_id: int) -> HttpResponse:
    board = get_object_or_404(boards_for(request), slug=slug)
    try:
        as_of = milestone(board, tournament_id)
    except Refused:
        raise Http404 from None
    board = board.scored_by(as_of.scored_by or board.version)
    page, fragment = "leaderboard/past.html", "leaderboard/tabs/board.html"
    return explore(request, board, page, fragment, partial(_results, as_of), as_of=as_of)


def _results(as_of: Tournament, ctx: PageContext) -> Context:
    table = standings(ctx.board, ctx.query, as_of=as_of)
    if all(row.elo is None for row in table.rows):
        return {"corrections": table.corrections}
    return {
        "rated": True,
        "detector": table.detector,
        "corrections": table.corrections,
        **tabs.ranking(ctx, table),
    }
