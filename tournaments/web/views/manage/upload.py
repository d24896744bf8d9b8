"""Uploading tasks: the file, a preview of what it holds, and then the import."""

import uuid
from collections.abc import Iterator
from pathlib import Path

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from matches.files import Row, list_columns, read_bytes, read_rows
from matches.models import TaskSet
from matches.tasks.importing import preview as preview_tasks
from roster.errors import Refused
from roster.wording import counted
from tournaments.site import administration
from tournaments.web import uploads
from tournaments.web.forms.tasks import PreviewForm, UploadForm, access_of
from tournaments.web.views.access import admins_only, user_of
from tournaments.web.views.manage.common import refusals_on, show
from tournaments.web.views.manage.uploading import UploadPages

PAGES = UploadPages(UploadForm, "upload", "preview-tasks", "task-sets")
TASKS_SHOWN = 5


@csrf_exempt
@admins_only
def upload(request: HttpRequest) -> HttpResponse:
    name = request.GET.get("name", "")
    named = TaskSet.objects.filter(slug=name).first() if name.isprintable() else None
    return PAGES.receive(request, name=name, access=access_of(named))


@admins_only
def preview(request: HttpRequest, token: uuid.UUID) -> HttpResponse:
    """Both buttons send the one form, so an import follows every choice that is on the page."""
    path = next(iter(uploads.find(token, user_of(request))), None)
    if path is None:
        return PAGES.gone(request)
    form, report = PreviewForm(request.POST or request.GET), None
    if form.is_valid():
        if "preview" in request.POST:
            return PAGES.to_preview(token, form)
        with refusals_on(form):
            if request.method == "POST":
                return _import(request, token, path, form)
            report = preview_tasks(_rows(path, form), form.cleaned_data["name"])
    form.offer(_columns_in(path, form), report.columns if report else {})
    return show(
        request,
        "preview",
        200,
        form=form,
        token=token,
        file=path.name,
        report=report,
        sample=report and report.added[:TASKS_SHOWN],
        existing=TaskSet.objects.filter(slug=form.cleaned_data.get("name")).first(),
    )


def _columns_in(path: Path, form: PreviewForm) -> list[str]:
    try:
        encoding = form.cleaned_data.get("encoding", "")
        return list_columns(path.name, read_bytes(path), form.columns, encoding)
    except Refused:  # the page already says why the file cannot be read
        return []


def _import(request: HttpRequest, token: uuid.UUID, path: Path, form: PreviewForm) -> HttpResponse:
    slug, admin = form.cleaned_data["name"], user_of(request)
    report = administration.add_tasks(_rows(path, form), slug, admin, **form.details)
    uploads.discard(token, admin)
    done = f"Added {counted(len(report.added), 'task')}. The set is {form.cleaned_data['access']}."
    messages.success(request, " ".join([done, *report.notes()]))
    return redirect("task-set", slug)


def _rows(path: Path, form: PreviewForm) -> Iterator[Row]:
    return read_rows(path.name, read_bytes(path), form.columns, form.cleaned_data["encoding"])


@admins_only
@require_POST
def discard(request: HttpRequest, token: uuid.UUID) -> HttpResponse:
    return PAGES.discard(request, token)
