"""Uploading answers that were recorded elsewhere."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from matches import detectors
from matches.files.answers import RECORDED_COLUMNS
from tournaments.web import uploads
from tournaments.web.forms.fields import PlainForm
from tournaments.web.forms.tasks import FILE_LIMITS, ColumnsForm, check_upload


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list["UploadedFile[bytes]"]:
        one = super().clean
        return [check_upload(one(file, initial)) for file in data or [None]]


class BoardNameForm(PlainForm):
    board = forms.SlugField(
        max_length=60,
        help_text="A new name, or that of a board to add to. Letters, digits, - and _.",
    )


class AnswersUploadForm(BoardNameForm):
    logs = _FilesField(
        label="Files",
        help_text=f"One or more, up to {uploads.MAX_BYTES / 1e6:.0f} MB in all.",
        widget=_SeveralFiles(FILE_LIMITS),
    )
    field_order = ["logs", "board"]


class AnswersPreviewForm(ColumnsForm, BoardNameForm):
    known = RECORDED_COLUMNS
    agent = forms.CharField(
        label="Agent's name",
        max_length=100,
        required=False,
        help_text="For all rows. Empty for the agent column, or else each file's name.",
    )
    detector = forms.ChoiceField(
        choices=lambda: [
            ("", "The usual one"),
            *((n, n) for n in detectors.names() if n != "judge"),
        ],
        required=False,
        help_text="For a new board. To add an LLM judge afterwards, open the board's Detectors.",
    )
    public = forms.BooleanField(label="Let anyone read the passages and answers", required=False)
    hidden = forms.BooleanField(label="Hide the board from visitors", required=False)
