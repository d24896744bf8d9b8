"""Uploading recorded answers: the files, a preview of what they hold, and then the import."""

import uuid
from contextlib import suppress

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from matches.detector_versions import DetectorSpec
from matches.files import list_columns, read_answers, read_bytes
from matches.models import Board
from roster.errors import Refused
from tournaments.files.answers_file import Recording, read_recording
from tournaments.files.answers_import import import_answers
from tournaments.scheduling.rescoring import JUDGE_DOLLARS
from tournaments.web import uploads
from tournaments.web.forms.answers import AnswersPreviewForm, AnswersUploadForm
from tournaments.web.views.access import admins_only, user_of
from tournaments.web.views.manage.common import refusals_on, show
from tournaments.web.views.manage.uploading import UploadPages

PAGES = UploadPages(AnswersUploadForm, "upload_answers", "preview-answers", "manage-boards")
TASKS_SHOWN = 3


@csrf_exempt
@admins_only
def upload(request: HttpRequest) -> HttpResponse:
    return PAGES.receive(request, board=request.GET.get("board", ""))


@admins_only
def preview(request: HttpRequest, token: uuid.UUID) -> HttpResponse:
    files = {path.name: read_bytes(path) for path in uploads.find(token, user_of(request))}
    if not files:
        return PAGES.gone(request)
    form, found = AnswersPreviewForm(request.POST or request.GET), Recording()
    if form.is_valid():
        if "preview" in request.POST:
            return PAGES.to_preview(token, form)
        with refusals_on(form):
            data = form.cleaned_data
            found = read_recording(
                read_answers(files, form.columns, data["encoding"], data["agent"])
            )
            if request.method == "POST":
                return _import(request, token, found, form)
    paths: dict[str, None] = {}
    for name, content in files.items():
        with suppress(Refused):  # the page already says why the file cannot be read
            encoding = form.cleaned_data.get("encoding", "")
            paths |= dict.fromkeys(list_columns(name, content, form.columns, encoding))
    form.offer(list(paths), found.columns)
    sample = [
        (
            task,
            [(agent, own[content]) for agent, own in found.answers.items() if content in own][:3],
        )
        for content, task in list(found.tasks.items())[:TASKS_SHOWN]
    ]
    return show(
        request,
        "preview_answers",
        form=form,
        token=token,
        files=list(files),
        found=found,
        kind=Board.KINDS[found.kind],
        agents=[(agent, len(own)) for agent, own in found.answers.items()],
        total=sum(map(len, found.answers.values())),
        sample=sample,
        existing=Board.objects.filter(slug=form.cleaned_data.get("board")).first(),
    )


def _import(
    request: HttpRequest, token: uuid.UUID, found: Recording, form: AnswersPreviewForm
) -> HttpResponse:
    data, admin = form.cleaned_data, user_of(request)
    done = import_answers(
        found,
        data["board"],
        DetectorSpec(data["detector"]) if data["detector"] else None,
        public=data["public"] or None,
        hide=data["hidden"],
        budget=JUDGE_DOLLARS,
        actor=admin,
    )
    uploads.discard(token, admin)
    said = f"Added {done.added:,} answers." + " They are being scored." * bool(done.scoring)
    messages.success(request, " ".join([said, *done.notes]))
    return redirect(done.scoring) if done.scoring else redirect("board", done.board.slug)


@admins_only
@require_POST
def discard(request: HttpRequest, token: uuid.UUID) -> HttpResponse:
    return PAGES.discard(request, token)
