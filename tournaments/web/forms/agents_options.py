"""A strategy's options as form fields, made from its pydantic model."""

import inspect
import json
from typing import Any

import orjson
from django import forms

from roster import strategies
from roster.errors import Refused

Schema = dict[str, Any]
MOST_BRACKETS = 100


class OptionsForm(forms.Form):
    """A field left empty keeps the strategy's default."""

    def __init__(self, strategy: str, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, prefix=strategy, initial=initial, label_suffix="")
        model = strategies.STRATEGIES[strategy]
        self.strategy, self.sizes = strategy, model.team_sizes
        self.summary = inspect.cleandoc(model.__doc__ or "").split("\n\n")[0].replace("`", "")
        schema = model.model_json_schema()
        for name, option in schema["properties"].items():
            self.fields[name] = _field(name, _plain(option, schema.get("$defs", {})))

    def clean(self) -> dict[str, Any]:
        given = {name: v for name, v in self.cleaned_data.items() if v is not None and v != ""}
        try:
            strategies.build(self.strategy, given)
        except Refused as error:
            raise forms.ValidationError(str(error)) from None
        return given


def _plain(option: Schema, definitions: dict[str, Schema]) -> Schema:
    """Return an option's schema without references, and without None as an alternative."""
    kinds = [kind for kind in option.get("anyOf", []) if kind.get("type") != "null"]
    option = kinds[0] | option if len(kinds) == 1 else option
    return definitions.get(option.get("$ref", "").rpartition("/")[2], {}) | option


def _field(name: str, option: Schema) -> forms.Field:
    common = {
        "label": name.replace("_", " ").capitalize() if len(name) > 1 else name,
        "help_text": option.get("description", ""),
        "initial": option.get("default"),
        "required": False,
    }
    bounds: Schema = {"min_value": option.get("minimum"), "max_value": option.get("maximum")}
    if values := {str(value): value for value in option.get("enum", [])}:
        choices = [("", "Not set")] * (common["initial"] is None) + [(v, v) for v in values]
        return forms.TypedChoiceField(choices=choices, coerce=values.get, **common)
    match option.get("type"):
        case "boolean":
            return forms.BooleanField(**common)
        case "integer":
            return forms.IntegerField(**bounds, **common)
        case "number":
            return forms.FloatField(**bounds, **common)
        case "string":
            most = option.get("maxLength", 10_000)
            return forms.CharField(max_length=most, widget=forms.Textarea({"rows": 2}), **common)
    widget = forms.Textarea({"rows": 2, "placeholder": "JSON"})
    return forms.JSONField(decoder=_Storable, widget=widget, **common)


class _Storable(json.JSONDecoder):
    """Python's decoder overflows on deep nesting, and takes NUL and NaN, unlike PostgreSQL."""

    def decode(self, s: str, *_: object) -> Any:
        if s.count("[") + s.count("{") > MOST_BRACKETS or "\\u0000" in s:
            raise json.JSONDecodeError("It cannot be stored", s, 0)
        return orjson.loads(s)
