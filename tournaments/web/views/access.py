"""Who may see a page."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django_htmx.http import HttpResponseClientRefresh

from roster.models import Agent

View = Callable[..., HttpResponseBase]


def user_of(request: HttpRequest) -> User:
    """Return the user of a view that is behind one of the guards below."""
    return cast(User, request.user)


def signed_in(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if request.user.is_authenticated:
            return view(request, **kwargs)
        # The whole page goes to the sign-in form, which would otherwise land in a fragment.
        if request.headers.get("HX-Request"):
            return HttpResponseClientRefresh()
        return redirect_to_login(request.get_full_path())

    return guarded


def admins_only(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if not user_of(request).is_staff:
            raise PermissionDenied
        return view(request, **kwargs)

    return signed_in(guarded)


def own_agent(request: HttpRequest, agent_id: int) -> Agent:
    """Find the user's own agent. To anyone else, even an admin, it does not exist."""
    return get_object_or_404(Agent, id=agent_id, owner=user_of(request))


def visible_agent(request: HttpRequest, agent_id: int) -> Agent:
    if user_of(request).is_staff:
        return get_object_or_404(Agent, id=agent_id)
    return own_agent(request, agent_id)
