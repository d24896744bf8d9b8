"""An agent's own prompt and sampling settings, and what its owner says about it in public."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from roster.calls import Prompt
from roster.errors import Refused
from roster.protocols.urls import split_url

PLACEHOLDERS = ("task", "passage", "question")
MOST_EXTRA_CHARACTERS = 10_000

# Any other brace is text, so that a prompt can show JSON.
_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]\w*\})\}|\{([A-Za-z_]\w*)\}")
_OUR_FIELDS = re.compile(
    r"models?|messages|input|instructions|n|stream|stream_options|background"
    r"|max_(completion|output)_tokens"
)
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def _storable(text: str) -> str:
    if _UNSTORABLE.search(text):
        raise ValueError("has a character that cannot be stored")
    return text.replace("\r\n", "\n")


Text = Annotated[str, AfterValidator(_storable)]


class AgentSettings(BaseModel):
    """What is applied to every call of an agent. The settings are part of its version."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)

    system: Text = Field(
        default="", max_length=50_000, description="The system prompt of every call."
    )
    prompt: Text = Field(
        default="",
        max_length=50_000,
        description="Sent in place of the board's prompt. It may use {passage}, {question}, and "
        "{task} for the board's own prompt, which states the rules for a valid answer.",
    )
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: int | None = Field(
        default=None,
        ge=1,
        le=1_000_000,
        description="For each call, with reasoning. By default 25,000.",
    )
    reasoning_effort: str = Field(
        default="",
        max_length=20,
        pattern="^[a-z]*$",
        description="As the provider spells it, such as low or high.",
    )
    extra_body: dict[str, Any] = Field(default={}, description="More fields for each request.")

    @field_validator("system")
    @classmethod
    def _no_placeholder(cls, system: str) -> str:
        if used := sorted(_placeholders(system) & set(PLACEHOLDERS)):
            raise ValueError(f"{{{used[0]}}} is filled in only in prompt")
        return system

    @field_validator("prompt")
    @classmethod
    def _known_placeholders(cls, prompt: str) -> str:
        used, known = _placeholders(prompt), "{task}, {passage} or {question}"
        if unknown := sorted(used - set(PLACEHOLDERS)):
            name = f"{{{unknown[0][:30]}}}"
            raise ValueError(f"{name} is not {known}; write {{{name}}} to send it as it is")
        if prompt and not used:
            raise ValueError(f"must use {known}, in single braces, or the model gets no task")
        return prompt

    @field_validator("extra_body")
    @classmethod
    def _plain_json(cls, fields: dict[str, Any]) -> dict[str, Any]:
        for name in fields:
            if name in AgentSettings.model_fields:
                raise ValueError(f"{name} is a setting of its own")
            if _OUR_FIELDS.fullmatch(name):
                raise ValueError(f"{name} cannot be changed")
        try:
            text = json.dumps(fields, allow_nan=False, ensure_ascii=False)
        except (TypeError, ValueError, RecursionError):
            raise ValueError("must be plain JSON") from None
        if len(text) > MOST_EXTRA_CHARACTERS or text.count("[") + text.count("{") > 100:
            raise ValueError(f"is over {MOST_EXTRA_CHARACTERS:,} characters or 100 brackets")
        _storable(text.replace("\\u0000", "\0"))
        return fields

    def chosen_settings(self) -> dict[str, Any]:
        """Return the settings that are set, as they are stored."""
        return self.model_dump(include=set(AgentSettings.model_fields), exclude_defaults=True)

    def task_prompt(self, task: str, passage: str, question: str) -> str:
        """Fill in the agent's prompt in one pass, so that braces in a passage stay text."""
        values = {"task": task, "passage": passage, "question": question}
        return _PLACEHOLDER.sub(lambda found: found[1] or values[found[2]], self.prompt or "{task}")

    def applied_to(self, prompt: Prompt) -> Prompt:
        """Return a strategy's prompt as it is sent. The owner's system prompt comes first."""
        if not (self.system or self._parameters):
            return prompt
        system = "\n\n".join(filter(None, [self.system, prompt.system]))
        return replace(prompt, system=system, parameters=self._parameters)

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        return {k: v for k, v in self.chosen_settings().items() if k not in ("system", "prompt")}

    def check_fit(self, protocols: Sequence[str]) -> None:
        """Refuse a setting that an endpoint of one of these protocols could only drop."""
        for name in ("reasoning_effort", "extra_body"):
            if getattr(self, name) and "local" in protocols:
                raise Refused(f"{name}: a local model takes no such setting")

    def missing_placeholder(self, kind: str) -> str:
        """Name what the prompt must hold for tasks of this kind and does not, or return nothing."""
        needed, used = "passage" if kind == "summary" else "question", _placeholders(self.prompt)
        return f"{{{needed}}} or {{task}}" if used and not used & {needed, "task"} else ""


class About(BaseModel):
    """What visitors are told about an agent. A change to it makes no new version."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    organisation: Text = Field(default="", max_length=100, pattern=r"^\P{Cc}*$")
    link: str = Field(default="", max_length=500, description="To its paper, code or model card.")
    description: Text = Field(default="", max_length=1000)
    publish_prompt: bool = Field(
        default=False, description="Show its system prompt, prompt and extra body to everyone."
    )

    @field_validator("link")
    @classmethod
    def _web_address(cls, link: str) -> str:
        return link and split_url(link).geturl()

    def about(self) -> dict[str, Any]:
        """Return these fields under the names that `Agent` has for them."""
        return self.model_dump(include=set(About.model_fields))


def _placeholders(prompt: str) -> set[str]:
    return {name for _, name in _PLACEHOLDER.findall(prompt) if name}
