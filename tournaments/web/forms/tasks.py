"""Uploading tasks, and describing and searching a set."""

from pathlib import PurePath
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from matches.files import SUFFIXES, Columns
from matches.files.tasks import TASK_COLUMNS
from matches.models import TaskSet
from tournaments.web import uploads
from tournaments.web.forms.fields import PlainForm

TOO_LARGE = (
    f"The file is over the limit of {uploads.MAX_BYTES / 1e6:.0f} MB. "
    f"Split it, or use the import_tasks command."
)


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
        widget=forms.FileInput(
            {"accept": ",".join(SUFFIXES), "data-most": uploads.MAX_BYTES, "data-over": TOO_LARGE}
        ),
    )
    field_order = ["file", "name"]

    def clean_file(self) -> object:
        file: UploadedFile[bytes] = self.cleaned_data["file"]
        if PurePath(str(file.name)).suffix.lower() not in SUFFIXES:
            raise forms.ValidationError(f"The name must end with one of {', '.join(SUFFIXES)}.")
        if (file.size or 0) > uploads.MAX_BYTES:
            raise forms.ValidationError(TOO_LARGE)
        return file


class PreviewForm(TargetForm):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        for field, names in TASK_COLUMNS.names.items():
            self.fields[f"{field}_column"] = forms.CharField(
                label=f"{field.capitalize()} column",
                max_length=100,
                required=False,
                widget=forms.TextInput({"placeholder": ", ".join(names)}),
            )

    def column_fields(self) -> list[forms.BoundField]:
        return [self[f"{field}_column"] for field in TASK_COLUMNS.names]

    @property
    def columns(self) -> Columns:
        named = {field: self.cleaned_data[f"{field}_column"] for field in TASK_COLUMNS.names}
        return TASK_COLUMNS.renamed({field: name for field, name in named.items() if name})


class SearchForm(PlainForm):
    q = forms.CharField(label="Find by id or words", max_length=200, required=False)
