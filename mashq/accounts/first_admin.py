"""The link, printed by `mashq up`, through which the operator becomes the first admin."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache

from mashq.environment import secret

TOKEN_FILE = "first-admin-token"


def token() -> str | None:
    """The link's token, or None once the site has an admin."""
    return None if User.objects.filter(is_superuser=True).exists() else secret(TOKEN_FILE)


@never_cache
def set_up(request: HttpRequest, given: str) -> HttpResponse:
    if not constant_time_compare(given, token() or "/"):
        raise Http404
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    if not form.is_valid():
        return render(request, "setup.html", {"form": form})
    form.instance.is_staff = form.instance.is_superuser = True
    login(request, form.save())
    (settings.HOME / TOKEN_FILE).unlink(missing_ok=True)
    return redirect("manage")
