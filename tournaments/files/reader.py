"""What tournament and experiment files share: their keys, and how they are read."""

import tomllib
from collections.abc import Collection, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from matches.cases import Kind
from matches.files import read_bytes
from matches.files.content import lines
from matches.scoring import Cost, Weights
from matches.tasks.importing import check_slug
from roster.errors import Refused, describe
from roster.keys import from_environment
from roster.local.chat import REVISIONS as LOCAL_MODELS
from roster.specs import AgentSpec, EndpointSpec, Spec
from roster.strategies.seat import Vision
from tournaments.files.agent_grid import MOST_AGENTS, expand, read_prompts
from tournaments.scheduling.round_robin import Budget, Hours, RoundCount

MAX_BYTES = 1_000_000


class BoardRules(Spec):
    """The keys that become the fields of a new board."""

    kind: Kind = "summary"
    detector: str = "default"
    tasks_per_match: int = Field(default=20, ge=1, le=10_000)
    review_budget: int = Field(default=3, ge=0, le=31)
    vision: Vision = "off"
    players_per_match: int = Field(default=2, ge=2, le=16)
    call_seconds: float = Field(default=120, gt=0, le=3600)
    alpha: float = 1
    beta: float = 0.01
    cost: Cost = "mashq"

    @field_validator("vision", mode="before")
    @classmethod
    def _switch(cls, vision: object) -> object:
        return {True: "full", False: "off"}[vision] if isinstance(vision, bool) else vision

    @model_validator(mode="after")
    def _usable_weights(self) -> Self:
        Weights(self.alpha, self.beta)
        return self


RULES = set(BoardRules.model_fields)


class PlayFile(BoardRules):
    """The keys of both kinds of file. An experiment has its own names for `board` and `rounds`."""

    board: str
    name: str = Field(default="", max_length=100)
    tasks: str = Field(min_length=1)
    private: bool = False
    rounds: RoundCount
    seed: int = Field(default=0, ge=-(2**63), lt=2**63)
    deadline_hours: Hours = 168
    endpoint: EndpointSpec | None = None
    agents: list[AgentSpec] = Field(min_length=2, max_length=MOST_AGENTS)
    judge: EndpointSpec | None = None
    rubric: str | dict[str, float] | None = None
    budget: Budget | None = None

    @classmethod
    def read(cls, path: Path | None, more: Mapping[str, Any] | None = None) -> Self:
        """Read a file, or keys that a program gives, or a file with such keys laid over it."""
        keys, context = {}, {"folder": path.resolve().parent if path else ""}
        try:
            if path:
                text = "".join(lines(read_bytes(path, MAX_BYTES))).replace("\xa0", " ")
                keys = tomllib.loads(text)
            return cls.model_validate({**keys, **(more or {})}, context=context)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise Refused(f"{path} is not valid TOML: {error}") from None
        except ValidationError as error:
            raise Refused(f"{path}: {describe(error)}" if path else describe(error)) from None

    @model_validator(mode="before")
    @classmethod
    def _write_out_agents(cls, keys: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        """Give each agent all its keys, from `[endpoint]`, `models` and `[prompts]`."""
        keys = dict(keys)
        prompts, tables = read_prompts(keys.pop("prompts", {})), keys.get("agents")
        if not isinstance(tables, list):
            return keys
        if isinstance(shared := keys.get("endpoint"), dict):
            keys["endpoint"] = _checked_endpoint(shared)
        keys["agents"] = []
        for number, table in enumerate(tables, 1):
            where = f"agents[{number}]"
            for agent in expand(table, prompts, where) if isinstance(table, dict) else [table]:
                try:  # here, so that a fault is named by its table in the file
                    spec = AgentSpec.model_validate(_at(shared, agent), context=info.context)
                except ValidationError as error:
                    raise ValueError(describe(error, where)) from None
                keys["agents"].append(spec)
            if len(keys["agents"]) > MOST_AGENTS:
                raise ValueError(f"agents: there are over {MOST_AGENTS}")
        return keys

    @field_validator("board")
    @classmethod
    def _slug(cls, slug: str) -> str:
        check_slug(slug, "its name")
        return slug

    @field_validator("agents")
    @classmethod
    def _distinct_names(cls, agents: list[AgentSpec]) -> list[AgentSpec]:
        names = [agent.name for agent in agents]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two have the name {twice[0]!r}")
        return agents

    @property
    def time_allowed(self) -> timedelta:
        return timedelta(hours=self.deadline_hours)

    @property
    def detector_options(self) -> dict[str, Any]:
        return {} if self.rubric is None else {"rubric": self.rubric}

    def require_keys(self, names: Collection[str]) -> None:
        """Refuse to start while the judge or one of these agents lacks its key."""
        if self.judge:
            from_environment(self.judge.key_env, "judge.key_env")
        for number, agent in enumerate(self.agents, 1):
            for each in agent.endpoints if agent.name in names else ():
                shared = self.endpoint and self.endpoint.key_env == each.key_env
                where = "endpoint" if shared else f"agents[{number}]"
                from_environment(each.key_env, f"{where}.key_env")


def _checked_endpoint(shared: dict[str, Any]) -> EndpointSpec:
    """Check `[endpoint]` once, and not for every agent. It may leave the model to them."""
    any_model = {"model": next(iter(LOCAL_MODELS))}
    try:
        return EndpointSpec.model_validate(any_model | shared)
    except ValidationError as error:
        raise ValueError(describe(error, "endpoint")) from None


def _at(shared: object, own: object) -> object:
    """Put an agent or team member at the shared endpoint, unless it says where it is served."""
    if (
        not isinstance(shared, dict)
        or not isinstance(own, dict)
        or own.keys() & {"url", "protocol"}
    ):
        return own
    if isinstance(own.get("team"), list):
        return own | {"team": [_at(shared, member) for member in own["team"]]}
    if "model" in shared and own.get("model", shared["model"]) != shared["model"]:
        return {key: value for key, value in shared.items() if not key.endswith("_price")} | own
    return shared | own
