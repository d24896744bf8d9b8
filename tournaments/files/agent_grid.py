"""Expand a file's `models` and `[prompts]` into one agent for each model and prompt."""

from typing import Any

from pydantic import Field, ValidationError

from roster.agent_settings import AgentSettings
from roster.errors import describe
from roster.specs import Spec

MOST_AGENTS = 1000
Table = dict[str, Any]


class _Grid(Spec):
    models: list[str | Table] | None = Field(default=None, min_length=1, max_length=MOST_AGENTS)
    prompts: list[str] | None = Field(default=None, max_length=MOST_AGENTS)


def read_prompts(table: object) -> dict[str, Table]:
    """Return the settings under each name in `[prompts]`, where a string stands for `prompt`."""
    if not isinstance(table, dict):
        raise ValueError("prompts: must be a table of names and prompts")
    prompts = {name: {"prompt": v} if isinstance(v, str) else v for name, v in table.items()}
    for name, settings in prompts.items():
        try:
            AgentSettings.model_validate(settings, strict=True)
        except ValidationError as error:
            raise ValueError(describe(error, f"prompts.{name}")) from None
    return prompts


def expand(table: Table, prompts: dict[str, Table], where: str) -> list[Table]:
    """Return the agents of one `[[agents]]` table. One with a `prompt` of its own keeps it."""
    own = {key: value for key, value in table.items() if key not in _Grid.model_fields}
    try:
        grid = _Grid.model_validate({key: table[key] for key in table.keys() - own.keys()})
    except ValidationError as error:
        raise ValueError(describe(error, where)) from None
    if grid.models and own.keys() & {"model", "team"}:
        raise ValueError(f"{where}: give only one of model, models and team")
    names = grid.prompts if grid.prompts is not None else [] if "prompt" in own else list(prompts)
    if unknown := [name for name in names if name not in prompts]:
        raise ValueError(f"{where}.prompts: {unknown[0]!r} is not in [prompts]")
    agents = [_with_model(own, model) for model in grid.models] if grid.models else [own]
    if len(agents) * len(names) > MOST_AGENTS:
        raise ValueError(f"{where}: that makes over {MOST_AGENTS} agents")
    return [
        _with_prompt(agent, name, prompts[name]) for agent in agents for name in names
    ] or agents


def _with_model(agent: Table, model: str | Table) -> Table:
    keys = {"model": model} if isinstance(model, str) else model
    name = " ".join(str(part) for part in (agent.get("name"), keys.get("model")) if part)
    return agent | {"name": name} | keys


def _with_prompt(agent: Table, name: str, settings: Table) -> Table:
    named = {"name": f"{agent['name']} + {name}"} if "name" in agent else {}
    return agent | settings | named | {"prompt_name": name}
