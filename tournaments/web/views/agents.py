"""An owner's agents, and one agent as its owner and admins see it."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from matches.models import Board
from roster import submissions
from roster.errors import Refused
from roster.models import Agent
from roster.protocols.turns import json_schema
from roster.targets import price_of
from roster.versions import versions_of
from tournaments.agents import entries, practice, status
from tournaments.review import samples
from tournaments.web.forms.agents import LimitsForm
from tournaments.web.views.access import own_agent, signed_in, user_of, visible_agent


@never_cache
@signed_in
def mine(request: HttpRequest) -> HttpResponse:
    owner = user_of(request)
    agents = Agent.objects.filter(owner=owner).prefetch_related("members__endpoint").order_by("-id")
    named = Board.objects.filter(reviewers__user=owner).order_by("id")
    context = {
        "active": [_summary(agent) for agent in agents.exclude(state=Agent.State.RETIRED)],
        "retired": agents.filter(state=Agent.State.RETIRED),
        "used": len(submissions.names_in_use(owner)),
        "most": settings.AGENTS_PER_OWNER,
        "reviewing": [b for b in named if samples.may_review(b, owner)],
    }
    return render(request, "tournaments/agents/list.html", context)


@never_cache
@signed_in
def detail(request: HttpRequest, agent_id: int) -> HttpResponse:
    agent = visible_agent(request, agent_id)
    return _page(request, agent, LimitsForm(None, agent))


@signed_in
@require_POST
def set_limits(request: HttpRequest, agent_id: int) -> HttpResponse:
    agent = own_agent(request, agent_id)
    form = LimitsForm(request.POST, agent)
    if form.is_valid():
        try:
            cap = form.cleaned_data["spending_cap"]
            entries.set_limits(agent, user_of(request), cap, form.team())
            messages.success(request, "The limits are saved.")
            return redirect("my-agent", agent.id)
        except Refused as error:
            form.refuse(error)
    messages.error(request, "The limits were not saved. The reason is beside them, below.")
    return _page(request, own_agent(request, agent_id), form)


def protocol_schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(json_schema(), json_dumps_params={"indent": 2})


def _summary(agent: Agent) -> dict[str, Any]:
    answerers = status.own_answerers(agent)
    return {
        "agent": agent,
        "waits": status.waits(agent),
        "totals": status.totals(agent),
        "answerers": answerers,
        "model_changed": any(len(models) > 1 for models in answerers),
    }


def _page(request: HttpRequest, agent: Agent, limits: LimitsForm) -> HttpResponse:
    active = agent.state != Agent.State.RETIRED
    boards = Board.objects.filter(
        rounds__runs__agent=agent,
        rounds__runs__state="done",
        rounds__runs__rated=True,
        hidden=False,
    )
    context = {
        "owns": agent.owner_id == user_of(request).id,
        "active": active,
        "editable": submissions.editable(agent),
        "versions": versions_of(agent),
        "living": entries.living_versions(agent),
        "team": [(endpoint, price_of(endpoint)) for endpoint in agent.team],
        "boards": boards.distinct(),
        "forecast": active and status.forecast(agent),
        "limits": limits,
    }
    context |= _summary(agent) | _practice(agent)
    return render(request, "tournaments/agents/detail.html", context)


def _practice(agent: Agent) -> dict[str, Any]:
    latest = practice.latest(agent)
    run = practice.finished_run(latest)
    answers = list(run.answers.scored().select_related("task").order_by("id")) if run else []
    job = latest.jobs.get() if latest else None
    return {
        "practice": latest,
        "practice_job": job,
        "practising": job and job.state in ("waiting", "running"),
        "answers": answers,
        "silent": status.silent_endpoints(job) if job and run and agent.team[1:] else [],
        "valid": sum(answer.valid for answer in answers),
        "forfeits": 2 * sum(answer.valid for answer in answers) < len(answers),
    }
