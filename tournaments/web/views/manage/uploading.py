"""The steps that every upload takes: it is received, kept for a preview, and then dropped."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.forms import FileField, Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.csrf import csrf_protect

from tournaments.web import uploads
from tournaments.web.forms.tasks import TOO_LARGE
from tournaments.web.views.access import user_of
from tournaments.web.views.manage.common import show


@dataclass(frozen=True)
class UploadPages:
    """One kind of upload. Its first view is `csrf_exempt`, and only calls `receive`."""

    form: Callable[..., Form]
    template: str
    preview: str  # these two name addresses
    listing: str

    def receive(self, request: HttpRequest, **initial: object) -> HttpResponse:
        """The CSRF check reads the whole body, so it waits until the sender and size are known."""
        if uploads.too_large(request):
            return show(request, self.template, 413, form=self.form(), problem=TOO_LARGE)
        return csrf_protect(self._keep)(request, initial)

    def _keep(self, request: HttpRequest, initial: dict[str, object]) -> HttpResponse:
        form = self.form(request.POST or None, request.FILES or None, initial=initial)
        if not form.is_valid():
            return show(request, self.template, form=form)
        files: list[UploadedFile[bytes]] = []
        for name, field in form.fields.items():
            if isinstance(field, FileField):
                given = form.cleaned_data.pop(name)
                files += given if isinstance(given, list) else [given]
        return self.to_preview(uploads.keep(files, user_of(request)), form)

    def to_preview(self, token: uuid.UUID, form: Form) -> HttpResponse:
        query = {name: value for name, value in form.cleaned_data.items() if value}
        return redirect(reverse(self.preview, args=[token], query=query))

    def gone(self, request: HttpRequest) -> HttpResponse:
        messages.info(request, "That upload has been imported or discarded, or has expired.")
        return redirect(self.listing)

    def discard(self, request: HttpRequest, token: uuid.UUID) -> HttpResponse:
        if not uploads.find(token, user_of(request)):
            return self.gone(request)
        uploads.discard(token, user_of(request))
        messages.info(request, "The upload is discarded. Nothing was imported.")
        return redirect(self.listing)
