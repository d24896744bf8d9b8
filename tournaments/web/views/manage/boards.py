"""Making boards, closing them, and starting the next season."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from matches.boards import playable
from matches.models import Board, Purpose
from matches.tasks import starter
from tournaments.scheduling import supply
from tournaments.site import administration
from tournaments.web.forms.boards import BoardForm
from tournaments.web.forms.detectors import JudgeKeyForm
from tournaments.web.views.access import admins_only, user_of
from tournaments.web.views.manage.common import page_of, refusals_on, reported, show, valid

LISTED = Board.objects.filter(purpose=Purpose.RATED).select_related("task_set", "ranked_by__judge")


@admins_only
def index(request: HttpRequest) -> HttpResponse:
    boards = supply.with_supply(LISTED).order_by("closed", "imported", "-id")
    return show(request, "boards", page=page_of(request, boards))


@admins_only
def board(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(supply.with_supply(LISTED), slug=slug)
    tournaments = found.tournaments.filter(purpose=Purpose.RATED).order_by("-starts", "-id")
    return show(
        request,
        "board",
        board=found,
        playable=playable(found),
        page=page_of(request, tournaments),
        key_form=JudgeKeyForm(),
        next_season=administration.next_season(found),
    )


@admins_only
def new(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    """Make a board from nothing, or from the rules of the board `slug`."""
    starter.install()
    previous = get_object_or_404(LISTED, slug=slug, imported=False) if slug else None
    if previous and (following := administration.next_season(previous)):
        messages.info(request, f"{following} is the season after {previous}.")
        return redirect("manage-board", following.slug)
    form = BoardForm(request.POST or None, previous, request.GET.get("tasks", ""))
    if form.is_valid():
        with refusals_on(form):
            admin = user_of(request)
            made = administration.make_board(actor=admin, **form.rules(admin))
            messages.success(request, f"The board {made} is open.")
            return redirect("manage-board", made.slug)
    return show(request, "new_board", form=form, previous=previous)


@admins_only
def close(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(LISTED, slug=slug)
    back = reverse("manage-board", args=[slug])
    if request.method != "POST":
        return show(request, "confirm_close", board=found, back=back)
    with reported(request, f"The board {found} is closed."):
        administration.close_board(found, user_of(request))
    return redirect(back)


@admins_only
@require_POST
def hide(request: HttpRequest, slug: str, hidden: bool) -> HttpResponse:
    found = get_object_or_404(LISTED, slug=slug)
    with reported(request, f"{'Only admins' if hidden else 'Visitors'} can see the board {found}."):
        administration.hide_board(found, user_of(request), hidden)
    return redirect("manage-board", slug)


@admins_only
@require_POST
def judge_key(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(LISTED, slug=slug)
    with reported(request, "The judge has its new key."):
        key = valid(JudgeKeyForm(request.POST))["key"]
        administration.replace_judge_key(found, user_of(request), key)
    return redirect("manage-board", slug)
