"""Form fields that take their defaults and bounds from the keys of a tournament file."""

from functools import partial
from typing import Annotated, Any

from django import forms
from pydantic import TypeAdapter, ValidationError

from roster.errors import describe
from tournaments.tournament_file import TournamentFile


class PlainForm(forms.Form):
    """Labels without a colon."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, label_suffix="", **options)


def number(key: str, label: str, help_text: str = "", **options: Any) -> forms.Field:
    info = TournamentFile.model_fields[key]
    rule: TypeAdapter[Any] = TypeAdapter(Annotated[info.annotation, Any, *info.metadata])
    kind = forms.IntegerField if info.annotation is int else forms.FloatField
    default = None if info.is_required() else info.default
    return kind(
        label=label,
        help_text=help_text,
        required=info.default is not None,
        validators=[partial(_check, rule)],
        **{"initial": default} | options,
    )


def _check(rule: TypeAdapter[Any], value: float) -> None:
    try:
        rule.validate_python(value)
    except ValidationError as error:
        raise forms.ValidationError(f"{describe(error)}.") from None
