"""Uploading tasks, and describing and searching a set."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from matches.files import READERS, Columns
from matches.files.columns import NO_COLUMN
from matches.files.tasks import TASK_COLUMNS
from matches.models import TaskSet
from tournaments.web import uploads
from tournaments.web.forms.fields import PlainForm

TOO_LARGE = (
    f"The file is over the limit of {uploads.MAX_BYTES / 1e6:.0f} MB. "
    f"Split it, or import it with a command."
)
FILE_LIMITS = {"accept": ",".join(READERS), "data-most": uploads.MAX_BYTES, "data-over": TOO_LARGE}
ENCODINGS = {
    "": "Unicode (UTF-8, UTF-16)",
    "cp1252": "Western European (Windows-1252)",
    "mac_roman": "Western European (Mac)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}


class ColumnsForm(PlainForm):
    """The form asks how to read an uploaded file: its encoding, and a column for each field."""

    known: Columns
    encoding = forms.ChoiceField(choices=ENCODINGS, required=False)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        for field in self.known.names:
            self.fields[f"{field}_column"] = forms.CharField(
                label=f"{field.capitalize().replace('_', ' ')} column",
                max_length=200,
                required=False,
                strip=False,
                widget=forms.Select,
            )

    def offer(self, paths: Sequence[str], read: Mapping[str, str]) -> None:
        """List the file's columns, and say which one was read for a field that is not chosen."""
        for field in self.known.names:
            chosen = self[f"{field}_column"].value()
            found = "" if chosen or not read else f": {read.get(field, 'none found')}"
            choices = {"": f"By its name{found}"} | {path: path for path in paths}
            if field not in self.known.required:
                choices[NO_COLUMN] = "No column"
            self.fields[f"{field}_column"].widget.choices = list(choices.items())

    def column_fields(self) -> list[forms.BoundField]:
        return [*(self[f"{field}_column"] for field in self.known.names), self["encoding"]]

    @property
    def columns(self) -> Columns:
        named = {field: self.cleaned_data.get(f"{field}_column") for field in self.known.names}
        return self.known.renamed({field: name for field, name in named.items() if name})


class DetailsForm(PlainForm):
    credit = forms.CharField(
        max_length=300, required=False, help_text="Where the tasks come from. Visitors see it."
    )
    access = forms.ChoiceField(
        label="Who may read its passages, and the answers to them",
        choices={"private": "Private: admins only", "public": "Public: anyone, once played"},
        widget=forms.RadioSelect,
        initial="private",
        required=False,
    )

    def clean_access(self) -> str:
        return str(self.cleaned_data["access"] or "private")

    @property
    def details(self) -> dict[str, Any]:
        return {
            "public": self.cleaned_data["access"] == "public",
            "credit": self.cleaned_data["credit"],
        }


def access_of(task_set: TaskSet | None) -> str:
    return "public" if task_set and task_set.public else "private"


class TargetForm(DetailsForm):
    name = forms.SlugField(
        label="Task set",
        max_length=60,
        help_text="A new name, or that of a set to add to. Letters, digits, - and _.",
    )
    field_order = ["name"]

    @property
    def details(self) -> dict[str, Any]:
        """Adding to a set never takes its credit away."""
        return {key: value for key, value in super().details.items() if value != ""}


class UploadForm(TargetForm):
    file = forms.FileField(
        help_text=f"CSV, TSV, JSON, JSON Lines, XLSX or Parquet, up to "
        f"{uploads.MAX_BYTES / 1e6:.0f} MB.",
        widget=forms.FileInput(FILE_LIMITS),
    )
    field_order = ["file", "name"]

    def clean_file(self) -> object:
        return check_upload(self.cleaned_data["file"])


def check_upload(file: "UploadedFile[bytes]") -> "UploadedFile[bytes]":
    if PurePath(str(file.name)).suffix.lower() not in READERS:
        raise forms.ValidationError(f"The name must end with one of {', '.join(READERS)}.")
    if (file.size or 0) > uploads.MAX_BYTES:
        raise forms.ValidationError(TOO_LARGE)
    return file


class PreviewForm(ColumnsForm, TargetForm):
    known = TASK_COLUMNS


class NameForm(PlainForm):
    name = forms.SlugField(
        max_length=60, help_text="A tournament file that names this set will need the new name."
    )


class TaskSearchForm(PlainForm):
    q = forms.CharField(label="Find by id or words", max_length=200, required=False)
