"""An agent as a tournament file describes it, and the rows that it becomes."""

import os
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from roster import strategies
from roster.local import chat
from roster.models import Agent, Endpoint, Member
from roster.protocols import PROTOCOLS, needs_model
from roster.protocols.urls import clean_url

PerMillion = Annotated[float, Field(ge=0, le=1e6, allow_inf_nan=False)]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, str_strip_whitespace=True)


class EndpointSpec(Spec):
    protocol: str = "openai"
    url: str = Field(default="", validate_default=True)
    model: str = Field(default="", max_length=200, validate_default=True)
    key_env: str = Field(default="", pattern=r"^([A-Za-z_]\w{0,99})?$")
    concurrency: int = Field(default=8, ge=1, le=1024)
    input_price: PerMillion | None = None
    output_price: PerMillion | None = None

    @field_validator("protocol")
    @classmethod
    def _known_protocol(cls, protocol: str) -> str:
        if protocol not in PROTOCOLS:
            raise ValueError(f"{protocol!r} is not one of {', '.join(PROTOCOLS)}")
        return protocol

    @field_validator("url")
    @classmethod
    def _clean_url(cls, url: str, info: ValidationInfo) -> str:
        protocol = info.data.get("protocol")
        if protocol == "local" and url:
            raise ValueError("a local model has no URL")
        if protocol in (None, "local"):
            return ""
        if not url:
            raise ValueError("is required")
        return clean_url(protocol, url)

    @field_validator("model")
    @classmethod
    def _named_model(cls, model: str, info: ValidationInfo) -> str:
        if not model and needs_model(info.data.get("protocol", "")):
            raise ValueError("is required")
        return chat.resolve(model) if info.data.get("protocol") == "local" else model

    @model_validator(mode="after")
    def _both_prices(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, or neither")
        return self

    @property
    def key_missing(self) -> bool:
        return bool(self.key_env) and not os.environ.get(self.key_env, "").strip()


class _Team(Spec):
    team: list[EndpointSpec] = Field(min_length=1)


class AgentSpec(EndpointSpec):
    name: str = Field(min_length=1, max_length=100, pattern=r"^\P{Cc}*$")
    strategy: str = "single"
    options: dict[str, Any] = {}
    team: list[EndpointSpec] = []
    """Cheapest first. A team's own endpoint keys are filled in from its dearest member."""

    @model_validator(mode="before")
    @classmethod
    def _team_or_endpoint(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or "team" not in keys:
            return keys
        if own := sorted(keys.keys() & EndpointSpec.model_fields.keys()):
            raise ValueError(f"give {own[0]} for each member of the team, not for the agent")
        dearest = _Team(team=keys["team"]).team[-1]
        return {"strategy": "compete"} | keys | dearest.model_dump()

    @model_validator(mode="after")
    def _playable(self) -> Self:
        if "strategy" not in self.model_fields_set:
            self.strategy = strategies.default_for(self.protocol)
        self.options = strategies.build(self.strategy, self.options).model_dump()
        strategies.check_fit(self.strategy, [each.protocol for each in self.endpoints])
        return self

    @property
    def endpoints(self) -> list[EndpointSpec]:
        return self.team or [self]


def enrol(specs: list[AgentSpec], scope: str) -> list[Agent]:
    """The operator's agents for these specs. One that has played and differs gets a new version."""
    limits: dict[Endpoint, int] = {}
    agents = []
    for spec in specs:
        team = [_endpoint(each) for each in spec.endpoints]
        for endpoint, each in zip(team, spec.endpoints, strict=True):
            if "concurrency" in each.model_fields_set:
                limits[endpoint] = min(each.concurrency, limits.get(endpoint, each.concurrency))
        agents.append(_agent(spec, team, scope))
    for endpoint, limit in limits.items():
        Endpoint.objects.filter(id=endpoint.id).update(concurrency=limit)
    return agents


def _endpoint(spec: EndpointSpec) -> Endpoint:
    """Agents that name the same endpoint share it, and so share its concurrency limit."""
    facts = {name: getattr(spec, name) for name in EndpointSpec.model_fields}
    limit = facts.pop("concurrency")
    endpoints = Endpoint.objects.filter(owner=None, **facts)
    endpoints.update(concurrency=limit)
    return endpoints.first() or Endpoint.objects.create(concurrency=limit, **facts)


def _agent(spec: AgentSpec, team: list[Endpoint], scope: str) -> Agent:
    agent = Agent.objects.filter(scope=scope, name=spec.name).order_by("version").last()
    spec = with_training(spec, [agent] if agent else [])
    if agent is None:
        agent = Agent(scope=scope, name=spec.name)
    elif agent.played and _make_up(agent, agent.team) != _make_up(spec, team):
        agent.move_to(Agent.State.RETIRED, "Replaced by a new version.")
        agent = Agent(scope=scope, name=spec.name, version=agent.version + 1)
    agent.strategy, agent.options, agent.model = spec.strategy, spec.options, team[-1].model
    agent.save()
    agent.members.all().delete()
    Member.objects.bulk_create(
        Member(agent=agent, endpoint=e, position=i) for i, e in enumerate(team)
    )
    return agent


def with_training(spec: AgentSpec, agents: Iterable[Agent]) -> AgentSpec:
    """A team's spec, with the fitted state of the first of these that has the same members."""
    if "fitted" not in spec.options or spec.options["fitted"]:
        return spec
    for agent in agents:
        if (fitted := agent.options.get("fitted")) and models_of(agent.team) == models_of(
            spec.team
        ):
            return spec.model_copy(update={"options": spec.options | {"fitted": fitted}})
    return spec


def models_of(team: Iterable[Endpoint | EndpointSpec]) -> list[tuple[str, str, str]]:
    return [(each.protocol, each.url, each.model) for each in team]


def _make_up(agent: Agent | AgentSpec, team: list[Endpoint]) -> object:
    """What a version stands for. Keys, prices and limits may change within one."""
    return agent.strategy, agent.options, models_of(team)
