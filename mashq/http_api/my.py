"""A token owner's agents, entered through the same form as on the site."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status
from ninja.pagination import paginate
from pydantic import BaseModel

from mashq.http_api import limits, schemas
from mashq.http_api.common import Bearer, Pages, PathId, caller, refusal, replies
from roster import strategies
from roster.models import Agent
from tournaments.agents import entries, practice
from tournaments.web.forms.agents import AgentForm

router = Router(tags=["My agents"], auth=Bearer(), throttle=limits.WITH_TOKEN)


class OwnAgent(Schema, schemas.Entrant):
    strategy: str
    model: str
    state: str
    state_reason: str
    practised: bool = Field(description="Whether it has finished the practice run that it needs.")

    @staticmethod
    def resolve_practised(agent: Agent) -> bool:
        return practice.finished_run(practice.latest(agent)) is not None


class NewEndpoint(BaseModel, extra="forbid"):
    url: str
    protocol: str = "openai"
    model: str = ""
    key: str = Field("", description="Stored encrypted, and never shown again.")
    concurrency: int | None = None
    input_price: float | None = Field(None, description="Dollars per million tokens.")
    output_price: float | None = None


class NewAgent(BaseModel, extra="forbid"):
    name: str
    strategy: str = "single"
    options: dict[str, Any] = {}
    endpoints: list[NewEndpoint] = Field(description="Cheapest first.")
    spending_cap: float | None = Field(None, description="In dollars.")

    def form_data(self) -> dict[str, Any]:
        # With the defaults filled in, since a form reads a missing switch as off.
        options = strategies.build(self.strategy, self.options).model_dump(mode="json")
        strategies.check_fit(self.strategy, [each.protocol for each in self.endpoints])
        parts = {self.strategy: options}
        parts |= {f"e{place}": each.model_dump() for place, each in enumerate(self.endpoints)}
        data = {f"{part}-{k}": v for part, values in parts.items() for k, v in values.items()}
        return data | self.model_dump(include={"name", "strategy", "spending_cap"})


@router.get("/my/agents", response=replies(list[OwnAgent]))
@paginate(Pages)
def my_agents(request: HttpRequest) -> QuerySet[Agent]:
    return Agent.objects.filter(owner=caller(request)).order_by("id")


@router.post("/my/agents", response=replies(OwnAgent, 201))
def enter_agent(request: HttpRequest, agent: NewAgent) -> Status[Agent]:
    """Enter an agent and start its practice run."""
    form = AgentForm(agent.form_data(), caller(request))
    if not form.is_valid():
        members = [(f"endpoints.{each.position}.", each) for each in form.members]
        raise refusal([("", form), ("options.", form.options[agent.strategy]), *members])
    return Status(201, entries.enter(caller(request), form.cleaned_data["name"], form.design()))


@router.get("/my/agents/{agent_id}", response=replies(OwnAgent))
def my_agent(request: HttpRequest, agent_id: PathId) -> Agent:
    return get_object_or_404(Agent, id=agent_id, owner=caller(request))


@router.post("/my/agents/{agent_id}/submit", response=replies(OwnAgent))
def submit_agent(request: HttpRequest, agent_id: PathId) -> Agent:
    """Ask the admins to approve it, once it has `practised`."""
    agent = my_agent(request, agent_id)
    entries.request_approval(agent, caller(request))
    return agent
