"""Form fields that take their defaults and bounds from the keys of a tournament file."""

from functools import partial
from typing import Any

from django import forms
from pydantic import TypeAdapter, ValidationError

from roster.errors import describe
from tournaments.files.reader import PlayFile


class PlainForm(forms.Form):
    """Labels without a colon."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""


def number(key: str, label: str, help_text: str = "", initial: float | None = None) -> forms.Field:
    info = PlayFile.model_fields[key]
    kind = forms.IntegerField if info.annotation is int else forms.FloatField
    default = None if info.is_required() else info.default
    return kind(
        label=label,
        help_text=help_text,
        required=info.default is not None,
        validators=[partial(_check, TypeAdapter(info.rebuild_annotation()))],
        initial=default if initial is None else initial,
    )


def _check(rule: TypeAdapter[Any], value: float) -> None:
    try:
        rule.validate_python(value)
    except ValidationError as error:
        raise forms.ValidationError(f"{describe(error)}.") from None
