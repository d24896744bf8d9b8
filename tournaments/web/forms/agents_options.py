"""A strategy's options and an agent's settings as form fields, made from their models."""

import inspect
import json
from functools import cache
from typing import Any

import orjson
from django import forms
from pydantic import BaseModel, ValidationError

from roster import strategies
from roster.agent_settings import About, AgentSettings
from roster.models import Agent

Schema = dict[str, Any]
MOST_BRACKETS = 100
LONGEST_LINE = 500


@cache
def _schema_of(model: type[BaseModel]) -> Schema:
    return model.model_json_schema()


class SchemaForm(forms.Form):
    """A form with the fields of a pydantic model. A field left empty keeps its default."""

    def __init__(self, model: type[BaseModel], prefix: str, data: Any, initial: Schema) -> None:
        super().__init__(data, prefix=prefix, initial=initial, label_suffix="")
        self._model, schema = model, _schema_of(model)
        for name, option in schema["properties"].items():
            self.fields[name] = _field(name, _plain(option, schema.get("$defs", {})))

    def clean(self) -> dict[str, Any]:
        given = {name: v for name, v in self.cleaned_data.items() if v is not None and v != ""}
        self.cleaned_data = given
        try:
            self.checked: Any = self._model.model_validate(given, strict=True)
        except ValidationError as error:
            for fault in error.errors():
                message = fault["msg"].removeprefix("Value error, ")
                self.add_error(next(map(str, fault["loc"]), None), message)
        return given


class OptionsForm(SchemaForm):
    def __init__(self, strategy: str, data: Any, initial: Schema) -> None:
        model = strategies.STRATEGIES[strategy]
        super().__init__(model, strategy, data, initial)
        self.sizes = model.team_sizes
        self.summary = inspect.cleandoc(model.__doc__ or "").split("\n\n")[0].replace("`", "")


class SettingsForm(SchemaForm):
    def __init__(self, data: Any, agent: Agent | None) -> None:
        super().__init__(AgentSettings, "settings", data, agent.call_settings if agent else {})
        self.fields["system"].label, self.fields["top_p"].label = "System prompt", "Top p"


class AboutForm(SchemaForm):
    def __init__(self, data: Any, agent: Agent | None) -> None:
        initial = {name: getattr(agent, name) for name in About.model_fields} if agent else {}
        super().__init__(About, "about", data, initial)


def _plain(option: Schema, definitions: dict[str, Schema]) -> Schema:
    """Return an option's schema without references, and without None as an alternative."""
    kinds = [kind for kind in option.get("anyOf", []) if kind.get("type") != "null"]
    option = kinds[0] | option if len(kinds) == 1 else option
    return definitions.get(option.get("$ref", "").rpartition("/")[2], {}) | option


def _field(name: str, option: Schema) -> forms.Field:
    common = {
        "label": name.replace("_", " ").capitalize() if len(name) > 1 else name,
        "help_text": option.get("description", ""),
        "initial": None if option.get("default") == {} else option.get("default"),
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
            lines = forms.Textarea({"rows": 3}) if most > LONGEST_LINE else None
            return forms.CharField(max_length=most, widget=lines, **common)
    widget = forms.Textarea({"rows": 2, "placeholder": "JSON"})
    return _JsonField(decoder=_Storable, widget=widget, **common)


class _JsonField(forms.JSONField):
    def prepare_value(self, value: Any) -> Any:
        return "" if value is None else super().prepare_value(value)


class _Storable(json.JSONDecoder):
    """Python's decoder overflows on deep nesting, and takes NUL and NaN, unlike PostgreSQL."""

    def decode(self, s: str, *_: object) -> Any:
        if s.count("[") + s.count("{") > MOST_BRACKETS or "\\u0000" in s:
            raise json.JSONDecodeError("It cannot be stored", s, 0)
        return orjson.loads(s)
