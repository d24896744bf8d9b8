"""The form on which an agent is entered or changed, and its connection tests."""

from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from roster import submissions
from roster.errors import Refused
from roster.models import Agent
from roster.versions import Definition, set_about, versions_of
from tournaments.agents import connection_checks, entries
from tournaments.models import Check
from tournaments.scheduling.controls import log
from tournaments.web.forms.agents import AgentForm
from tournaments.web.forms.agents_endpoint import EndpointForm
from tournaments.web.forms.agents_options import AboutForm, SettingsForm
from tournaments.web.views.access import own_agent, signed_in, user_of, visible_agent

CHECK = "tournaments/agents/check.html"
DOUBLE_CLICK = timedelta(seconds=10)


@never_cache
@signed_in
def submit(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        try:
            submissions.check_room(user_of(request))
        except Refused as error:
            messages.error(request, str(error))
            return redirect("my-agents")
    return _form_page(request, None)


@never_cache
@signed_in
def change(request: HttpRequest, agent_id: int) -> HttpResponse:
    agent = own_agent(request, agent_id)
    latest = versions_of(agent).latest("version")
    return _form_page(request, agent) if latest == agent else redirect("change-agent", latest.id)


@never_cache
@signed_in
def about(request: HttpRequest, agent_id: int) -> HttpResponse:
    """Change what visitors are told. An admin may too, but only an owner publishes a prompt."""
    agent = visible_agent(request, agent_id)
    form = AboutForm(request.POST if request.method == "POST" else None, agent)
    form.fields["publish_prompt"].disabled = agent.owner_id not in (None, user_of(request).id)
    if not form.is_valid():
        return render(request, "tournaments/agents/about.html", {"agent": agent, "form": form})
    set_about(agent, form.checked.about())
    log(user_of(request), f"Changed what visitors see of {agent}.")
    messages.success(request, "The description is saved.")
    return redirect("my-agent", agent.id)


@never_cache
@signed_in
def check(request: HttpRequest, check_id: UUID) -> HttpResponse:
    found = get_object_or_404(Check, id=check_id, owner=user_of(request))
    return render(request, CHECK, {"check": found})


def _form_page(request: HttpRequest, before: Agent | None) -> HttpResponse:
    form = AgentForm(request.POST or None, user_of(request), before)
    tests = {member: _earlier_test(request, member) for member in form.members}
    tested = next((m for m in form.members if m.prefix == request.POST.get("test")), None)
    if tested:
        tests[tested] = _test(request, tested, form.settings)
        if request.headers.get("HX-Request"):
            return render(request, CHECK, {"check": tests[tested], "problems": tested.errors})
        form.show_errors_of(tested)
    elif "look" in request.POST:
        form.show_errors_of()
    elif form.is_valid():
        try:
            return redirect("my-agent", _save(request, form, before).id)
        except Refused as error:
            form.refuse(error)
    context = {
        "form": form,
        "tests": tests,
        "before": before,
        "in_place": before and submissions.editable(before),
        "unsaved": form.is_bound and not tested and "look" not in request.POST,
    }
    return render(request, "tournaments/agents/form.html", context)


@transaction.atomic
def _save(request: HttpRequest, form: AgentForm, before: Agent | None) -> Agent:
    definition, cap = form.definition(), form.cleaned_data["spending_cap"]
    if before:
        agent = entries.revise(before, user_of(request), definition, cap)
        if agent == before and not submissions.editable(agent):
            messages.success(request, "It is saved. It plays as before, so the version stays.")
    else:
        owner, name = user_of(request), form.cleaned_data["name"]
        agent = _just_entered(owner, name, definition) or entries.enter(
            owner, name, definition, cap
        )
    set_about(agent, form.about.checked.about())
    return agent


def _just_entered(owner: User, name: str, definition: Definition) -> Agent | None:
    """Find the agent that the first click of a double click made."""
    submissions.take_turn()
    recent = Agent.objects.filter(owner=owner, created__gt=timezone.now() - DOUBLE_CLICK)
    drafts = recent.filter(name=" ".join(name.split()), state=Agent.State.DRAFT)
    return next((a for a in drafts if Definition.of(a).identity == definition.identity), None)


def _test(request: HttpRequest, member: EndpointForm, settings: SettingsForm) -> Check | None:
    """Test an endpoint, with the agent's settings if they are valid."""
    if member.is_valid():
        chosen = settings.checked.chosen_settings() if settings.is_valid() else {}
        try:
            return connection_checks.request(user_of(request), member.endpoint, chosen)
        except Refused as error:
            member.add_error(None, str(error))
    return None


def _earlier_test(request: HttpRequest, member: EndpointForm) -> Check | None:
    """Without JavaScript, the form is sent again to see how a test ended."""
    with suppress(ValueError):
        check_id = UUID(request.POST.get(member.add_prefix("check"), ""))
        return Check.objects.filter(id=check_id, owner=user_of(request)).first()
    return None
