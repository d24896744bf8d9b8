"""The buttons on an agent's page. Only its owner can make the site use its key."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from roster.models import Agent
from tournaments.agents import entries
from tournaments.web.views.access import (
    View,
    admins_only,
    own_agent,
    signed_in,
    user_of,
    visible_agent,
)
from tournaments.web.views.manage.common import reported

Action = Callable[[Agent, User, QueryDict], str]
MAX_REASON = 1000


def _button(find: Callable[[HttpRequest, int], Agent]) -> Callable[[Action], View]:
    """Make a view of an action that returns what to tell the person who took it."""

    def decorate(action: Action) -> View:
        @wraps(action)
        def view(request: HttpRequest, agent_id: int) -> HttpResponse:
            agent = find(request, agent_id)
            with reported(request):
                messages.success(request, action(agent, user_of(request), request.POST))
            return redirect("my-agent", agent.id)

        return signed_in(require_POST(view))

    return decorate


@_button(own_agent)
def practise(agent: Agent, owner: User, data: QueryDict) -> str:
    entries.practise(agent, owner)
    return "A practice run has begun."


@_button(own_agent)
def request_approval(agent: Agent, owner: User, data: QueryDict) -> str:
    entries.request_approval(agent, owner)
    return "Submitted. An admin will review it."


@_button(own_agent)
def replace_key(agent: Agent, owner: User, data: QueryDict) -> str:
    endpoint = {str(each.id): each for each in agent.team}.get(data.get("endpoint", ""))
    if endpoint is None:
        raise Http404
    changed = entries.replace_key(agent, owner, endpoint, data.get("key", ""))
    if others := [each for each in entries.living_versions(agent) if each not in changed]:
        return f"The key is replaced in {_named(changed)}. Another is used by {_named(others)}."
    return f"The key is replaced in {_named(changed)}." if changed[1:] else "The key is replaced."


def _named(versions: list[Agent]) -> str:
    return " and ".join(f"version {each.version}" for each in versions)


@_button(own_agent)
def retry(agent: Agent, owner: User, data: QueryDict) -> str:
    entries.retry(agent, owner)
    return "It is being tried again."


@_button(visible_agent)
def retire(agent: Agent, actor: User, data: QueryDict) -> str:
    living = entries.living_versions(agent)
    chosen = [agent] if "alone" in data or agent not in living else living
    for version in chosen:
        entries.retire(version, actor)
    if left := [each for each in living if each not in chosen]:
        return f"Version {agent.version} is retired. The agent goes on as {_named(left)}."
    return f"{agent.name} is retired, and its key is erased."


@admins_only
@_button(visible_agent)
def approve(agent: Agent, admin: User, data: QueryDict) -> str:
    entries.approve(agent, admin)
    return f"{agent} is approved."


@admins_only
@_button(visible_agent)
def reject(agent: Agent, admin: User, data: QueryDict) -> str:
    entries.reject(agent, admin, data.get("reason", "").replace("\0", "").strip()[:MAX_REASON])
    return f"{agent} is rejected."


@admins_only
@_button(visible_agent)
def verify(agent: Agent, admin: User, data: QueryDict) -> str:
    entries.verify(agent, admin, data.get("verified") == "1")
    return f"Its costs are {'' if agent.verified else 'no longer '}marked as verified."
