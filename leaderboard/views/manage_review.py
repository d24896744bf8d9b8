"""The admin's page for a board's review: its sample, its reviewers and its files of labels."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from leaderboard.export.formats import download
from matches.files import read_rows
from matches.files.labels import LABEL_COLUMNS
from tournaments.review import labels, samples
from tournaments.web.forms.accounts import UserForm
from tournaments.web.forms.review import DrawForm, LabelsFileForm
from tournaments.web.views.access import admins_only, user_of
from tournaments.web.views.manage.boards import LISTED
from tournaments.web.views.manage.common import reported, show, valid


@admins_only
def review(request: HttpRequest, slug: str) -> HttpResponse:
    board = get_object_or_404(LISTED, slug=slug)
    given = labels.labels_of(board).values_list("reviewer").annotate(Count("id"))
    named = {each.user.username: each.user for each in board.reviewers.select_related("user")}
    counts = dict.fromkeys(named, 0) | dict(given)
    return show(
        request,
        "review",
        board=board,
        total=samples.sample_of(board).count(),
        draws=board.draws.annotate(labels=Count("answers__labels")).order_by("id"),
        reviewers=[(name, count, named.get(name)) for name, count in sorted(counts.items())],
        entered=[name for name, user in named.items() if not samples.may_review(board, user)],
        labelled=any(counts.values()),
        draw_form=DrawForm(),
        user_form=UserForm(),
        file_form=LabelsFileForm(),
    )


@admins_only
@require_POST
def draw(request: HttpRequest, slug: str) -> HttpResponse:
    board = get_object_or_404(LISTED, slug=slug)
    with reported(request):
        made = samples.draw(board, **valid(DrawForm(request.POST)), actor=user_of(request))
        messages.success(request, f"Drew {made.size:,} of {made.population:,} answers.")
    return redirect("manage-review", slug)


@admins_only
@require_POST
def discard(request: HttpRequest, slug: str, draw_id: int) -> HttpResponse:
    drawn = get_object_or_404(get_object_or_404(LISTED, slug=slug).draws, id=draw_id)
    with reported(request, "The draw is discarded."):
        samples.discard(drawn, user_of(request))
    return redirect("manage-review", slug)


@admins_only
@require_POST
def add_reviewer(request: HttpRequest, slug: str) -> HttpResponse:
    board = get_object_or_404(LISTED, slug=slug)
    with reported(request, "The reviewer finds the sample under My agents."):
        samples.add_reviewer(board, valid(UserForm(request.POST))["user"], user_of(request))
    return redirect("manage-review", slug)


@admins_only
@require_POST
def remove_reviewer(request: HttpRequest, slug: str, user_id: int) -> HttpResponse:
    board, user = get_object_or_404(LISTED, slug=slug), get_object_or_404(User, id=user_id)
    with reported(request, f"{user} no longer reviews {board}. The labels given so far stay."):
        samples.remove_reviewer(board, user, user_of(request))
    return redirect("manage-review", slug)


@admins_only
@require_POST
def import_labels(request: HttpRequest, slug: str) -> HttpResponse:
    board = get_object_or_404(LISTED, slug=slug)
    with reported(request):
        data = valid(LabelsFileForm(request.POST, request.FILES))
        rows = read_rows(data["file"].name, data["file"].read(), LABEL_COLUMNS, data["encoding"])
        report = labels.import_labels(board, rows, data["reviewer"], user_of(request))
        messages.success(request, str(report))
    return redirect("manage-review", slug)


@admins_only
def export_labels(request: HttpRequest, slug: str, format: str, blank: bool) -> HttpResponseBase:
    board = get_object_or_404(LISTED, slug=slug)
    name = f"{board.slug}-{'sample' if blank else 'labels'}"
    return download(name, format, *labels.table(board, blank=blank))
