"""An agent as a tournament file describes it, and the rows that it becomes."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Annotated, Any, Self

from django.db.models import Exists, OuterRef
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from roster import strategies
from roster.agent_settings import About, AgentSettings
from roster.local import chat
from roster.models import Agent, Endpoint, Member
from roster.protocols import PROTOCOLS, needs_model
from roster.protocols.urls import clean_url
from roster.strategies.own_code import OwnCode
from roster.strategies.own_code.loading import name_of
from roster.versions import Definition, next_version, save_version, set_about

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

    def endpoint(self) -> Endpoint:
        """Return the unsaved endpoint that these keys describe."""
        return Endpoint(**self.model_dump(include=set(EndpointSpec.model_fields)))


class _Team(Spec):
    team: list[EndpointSpec] = Field(min_length=1)


class AgentSpec(EndpointSpec, AgentSettings, About):
    name: str = Field(min_length=1, max_length=100, pattern=r"^\P{Cc}*$")
    strategy: str = "single"
    options: dict[str, Any] = {}
    team: list[EndpointSpec] = []
    """Cheapest first. A team's own endpoint keys are filled in from its dearest member."""
    prompt_name: str = Field(default="", max_length=40, pattern=r"^\P{Cc}*$")
    _code_found: bool = False

    @model_validator(mode="before")
    @classmethod
    def _team_or_endpoint(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or "team" not in keys:
            return keys
        if own := sorted(keys.keys() & EndpointSpec.model_fields.keys()):
            raise ValueError(f"give {own[0]} for each member of the team, not for the agent")
        dearest = _Team(team=keys["team"]).team[-1]
        return {"strategy": "compete"} | keys | dearest.model_dump()

    @field_validator("strategy", mode="before")
    @classmethod
    def _function_by_name(cls, strategy: object) -> object:
        return name_of(strategy) if callable(strategy) else strategy

    @model_validator(mode="after")
    def _playable(self, info: ValidationInfo) -> Self:
        if strategies.names_code(self.strategy) and not self._code_found:
            folder = str((info.context or {}).get("folder", ""))
            served = self.model, self.concurrency, len(self.endpoints)
            self.options = OwnCode.find(self.strategy, self.options, folder, *served).model_dump()
            self._code_found = True
        if "strategy" not in self.model_fields_set:
            self.strategy = strategies.default_for(self.protocol)
        self.options = strategies.build(self.strategy, self.options).model_dump()
        protocols = [each.protocol for each in self.endpoints]
        strategies.check_fit(self.strategy, protocols)
        self.check_fit(protocols)
        return self

    @property
    def endpoints(self) -> list[EndpointSpec]:
        return self.team or [self]

    @property
    def definition(self) -> Definition:
        team = [each.endpoint() for each in self.endpoints]
        return Definition(self.strategy, self.options, team, self.chosen_settings())


def enrol(specs: list[AgentSpec], scope: str) -> list[Agent]:
    """Store the operator's agents. One that has played and now differs gets a new version."""
    stored = Agent.objects.filter(scope=scope).prefetch_related("members__endpoint")
    latest = {agent.name: agent for agent in stored.order_by("version")}
    endpoints = _endpoints([each for spec in specs for each in spec.endpoints])
    return [
        _agent(
            spec, [endpoints[_facts(each)] for each in spec.endpoints], scope, latest.get(spec.name)
        )
        for spec in specs
    ]


def _facts(endpoint: Endpoint | EndpointSpec) -> tuple[object, ...]:
    return tuple(
        getattr(endpoint, key) for key in EndpointSpec.model_fields if key != "concurrency"
    )


def _endpoints(specs: list[EndpointSpec]) -> dict[tuple[object, ...], Endpoint]:
    """Agents share an endpoint, and at any price the lowest concurrency that one states."""
    # A judge's row is in no team, and moves when its board's file says so.
    in_use = Endpoint.objects.filter(Exists(Member.objects.filter(endpoint=OuterRef("id"))))
    named = in_use.filter(owner=None, url__in={spec.url for spec in specs})
    rows = {_facts(endpoint): endpoint for endpoint in named.order_by("-id")}
    unstated_last = sorted(
        specs, key=lambda s: ("concurrency" not in s.model_fields_set, s.concurrency)
    )
    lowest: dict[Hashable, int] = {}
    for spec in unstated_last:
        endpoint = rows.get(facts := _facts(spec)) or rows.setdefault(facts, spec.endpoint())
        limit = lowest.setdefault(endpoint.server, spec.concurrency)
        if endpoint.pk is None or endpoint.concurrency != limit:
            endpoint.concurrency = limit
            endpoint.save(update_fields=["concurrency"] if endpoint.pk else None)
    return rows


def _agent(spec: AgentSpec, team: list[Endpoint], scope: str, agent: Agent | None) -> Agent:
    definition = replace(with_training(spec, [agent] if agent else []).definition, team=team)
    if agent and agent.played and Definition.of(agent).identity != definition.identity:
        agent.move_to(Agent.State.RETIRED, "Replaced by a new version.")
        agent = next_version(agent)
        agent.metered, agent.verified = True, False
        save_version(agent, definition)
    elif agent is None or Definition.of(agent) != definition:
        agent = save_version(agent or Agent(scope=scope, name=spec.name), definition)
    set_about(agent, spec.about() | {"prompt_name": spec.prompt_name})
    return agent


def with_training(spec: AgentSpec, agents: Iterable[Agent]) -> AgentSpec:
    """Give a team's spec the fitted state of the first of these agents with the same members."""
    if "fitted" not in spec.options or spec.options["fitted"]:
        return spec
    for agent in agents:
        fitted = agent.options.get("fitted")
        if fitted and Definition.of(agent).models == spec.definition.models:
            return spec.model_copy(update={"options": spec.options | {"fitted": fitted}})
    return spec
