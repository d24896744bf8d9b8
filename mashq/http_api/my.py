"""A token owner's agents."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status
from ninja.pagination import paginate
from pydantic import BaseModel

from mashq.http_api import limits, schemas
from mashq.http_api.common import Bearer, Pages, PathId, caller, replies
from roster import strategies, submissions
from roster.agent_settings import About, AgentSettings
from roster.errors import Refused
from roster.models import Agent, Endpoint
from roster.specs import PerMillion
from roster.versions import Definition, set_about
from tournaments.agents import entries, practice, status
from tournaments.scheduling.controls import log

router = Router(tags=["My agents"], auth=Bearer(), throttle=limits.WITH_TOKEN)


class Wait(Schema):
    reason: str
    since: datetime
    stalled: bool


class OwnAgent(Schema, schemas.Entrant):
    strategy: str
    model: str
    state: str
    state_reason: str
    settings: dict[str, Any] = Field(alias="call_settings")
    organisation: str
    link: str
    description: str
    publish_prompt: bool
    practised: bool = Field(description="Whether it has finished the practice run that it needs.")
    waits: list[Wait] = Field(description="What it waits for, the most urgent first.")

    @staticmethod
    def resolve_waits(agent: Agent) -> list[status.Wait]:
        return status.waits(agent)

    @staticmethod
    def resolve_practised(agent: Agent) -> bool:
        return practice.finished_run(practice.latest(agent)) is not None


class NewEndpoint(BaseModel, extra="forbid", str_strip_whitespace=True):
    url: str = Field(max_length=2000)
    protocol: str = "openai"
    model: str = Field("", max_length=200)
    key: str = Field("", description="Stored encrypted, and never shown again.")
    concurrency: int | None = Field(None, ge=1, le=submissions.MOST_CONCURRENCY)
    input_price: PerMillion | None = Field(None, description="Dollars per million tokens.")
    output_price: PerMillion | None = None

    def endpoint(self, position: int) -> Endpoint:
        try:
            submissions.check_prices(self.input_price, self.output_price)
            made = submissions.endpoint(self.protocol, self.url, self.model, self.key, None)
        except submissions.Invalid as error:
            raise Refused(f"endpoints.{position}.{error.field}: {error}") from None
        made.input_price, made.output_price = self.input_price, self.output_price
        made.concurrency = self.concurrency or made.concurrency
        return made


class NewAgent(AgentSettings, About):
    name: str = Field(max_length=submissions.LONGEST_NAME)
    strategy: str = Field("", description="By default `single`, or `remote` for the turn protocol.")
    options: dict[str, Any] = {}
    endpoints: list[NewEndpoint] = Field(
        max_length=16, fail_fast=True, description="Cheapest first."
    )
    spending_cap: float | None = Field(None, ge=0.01, le=1e9, description="In dollars.")

    def definition(self) -> Definition:
        team = [each.endpoint(position) for position, each in enumerate(self.endpoints)]
        strategy = self.strategy or strategies.default_for(team[0].protocol if team else "")
        return Definition(strategy, self.options, team, self.chosen_settings())


@router.get("/my/agents", response=replies(list[OwnAgent]))
@paginate(Pages)
def my_agents(request: HttpRequest) -> QuerySet[Agent]:
    return Agent.objects.filter(owner=caller(request)).order_by("id")


@router.post("/my/agents", response=replies(OwnAgent, 201))
def enter_agent(request: HttpRequest, agent: NewAgent) -> Status[Agent]:
    """Enter an agent and start its practice run."""
    with transaction.atomic():
        made = entries.enter(caller(request), agent.name, agent.definition(), agent.spending_cap)
        set_about(made, agent.about())
    return Status(201, made)


@router.get("/my/agents/{agent_id}", response=replies(OwnAgent))
def my_agent(request: HttpRequest, agent_id: PathId) -> Agent:
    return get_object_or_404(Agent, id=agent_id, owner=caller(request))


@router.patch("/my/agents/{agent_id}", response=replies(OwnAgent))
def describe_agent(request: HttpRequest, agent_id: PathId, about: About) -> Agent:
    """Change what visitors are told about it. Fields that are left out stay as they are."""
    agent = my_agent(request, agent_id)
    set_about(agent, about.model_dump(exclude_unset=True))
    log(caller(request), f"Changed what visitors see of {agent}.")
    return agent


@router.post("/my/agents/{agent_id}/submit", response=replies(OwnAgent))
def submit_agent(request: HttpRequest, agent_id: PathId) -> Agent:
    """Ask the admins to approve it, once it has `practised`."""
    agent = my_agent(request, agent_id)
    entries.request_approval(agent, caller(request))
    return agent
