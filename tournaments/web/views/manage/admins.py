"""Who is an admin."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from tournaments.site import administration
from tournaments.web.forms.accounts import UserForm
from tournaments.web.views.access import admins_only, user_of
from tournaments.web.views.manage.common import page_of, refusals_on, reported, show


@admins_only
def index(request: HttpRequest) -> HttpResponse:
    form = UserForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            administration.set_admin(form.cleaned_data["user"], user_of(request), True)
            messages.success(request, f"{form.cleaned_data['user']} is now an admin.")
            return redirect("admins")
    admins = User.objects.filter(is_staff=True).order_by("username")
    return show(request, "admins", form=form, page=page_of(request, admins))


@admins_only
@require_POST
def remove(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, id=user_id)
    with reported(request, f"{user} is no longer an admin."):
        administration.set_admin(user, user_of(request), False)
    return redirect("admins")
