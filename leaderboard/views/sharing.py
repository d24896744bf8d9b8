"""A board outside this site: framed by another, or downloaded as a static site of its own."""

from functools import partial
from typing import Literal

from csp.decorators import csp_replace
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.clickjacking import xframe_options_exempt

from leaderboard.access import as_asked, boards_for
from leaderboard.publishing import files
from leaderboard.views.boards import TABS, tab_results
from leaderboard.views.page import explore
from roster.errors import Refused
from tournaments.web.views.access import admins_only


@xframe_options_exempt
@csp_replace({"frame-ancestors": None})  # type: ignore[arg-type]  # typed for views with no slug
def embed(request: HttpRequest, slug: str) -> HttpResponse:
    """Show the ranking alone. It may be framed, so it has no form that changes anything."""
    board = as_asked(request, get_object_or_404(boards_for(request), slug=slug, hidden=False))
    page, fragment = "leaderboard/embed.html", "leaderboard/tabs/board.html"
    response = explore(request, board, page, fragment, partial(tab_results, TABS[0]))
    del response["HX-Push-Url"]  # which would add steps to the Back button of the framing page
    return response


@admins_only
def publish(request: HttpRequest, slug: str, format: Literal["zip", "html"]) -> HttpResponse:
    try:
        return files.download(get_object_or_404(boards_for(request), slug=slug), format)
    except Refused as error:
        messages.error(request, str(error))
        return redirect("manage-board", slug)
