"""The page on which a user makes and revokes API tokens."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from roster.errors import Refused
from tournaments.models import Token
from tournaments.web import tokens
from tournaments.web.forms.accounts import TokenForm
from tournaments.web.views.access import signed_in, user_of


@never_cache
@signed_in
def mine(request: HttpRequest) -> HttpResponse:
    """A new secret is in this reply alone: a redirect would have to carry it in a cookie."""
    form, secret = TokenForm(request.POST or None), ""
    own = Token.objects.filter(owner=user_of(request)).order_by("-id")
    if form.is_valid() and own.filter(name=form.cleaned_data["name"]).exists():  # as on a reload
        form.add_error("name", "You have a token of this name. If its secret is lost, revoke it.")
    if form.is_valid():
        try:
            secret, form = tokens.issue(user_of(request), form.cleaned_data["name"]), TokenForm()
        except Refused as error:
            form.add_error("name", str(error))
    context = {"form": form, "secret": secret, "tokens": own}
    return render(request, "tournaments/agents/tokens.html", context)


@signed_in
@require_POST
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    tokens.revoke(get_object_or_404(Token, id=token_id, owner=user_of(request)))
    messages.success(request, "The token is revoked.")
    return redirect("tokens")
