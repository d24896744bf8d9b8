"""The admin's pages."""

import secrets

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from matches.boards import create_board
from roster.errors import Refused
from roster.models import Agent
from tournaments import scheduling
from tournaments.forms.schedule import BoardForm, ScheduleForm
from tournaments.views.access import admins_only


@admins_only
def overview(request: HttpRequest) -> HttpResponse:
    pending = Agent.objects.filter(state=Agent.State.PENDING).order_by("id")
    return render(request, "tournaments/manage.html", {"pending": pending})


@admins_only
@require_POST
def approve(request: HttpRequest, agent_id: int) -> HttpResponse:
    get_object_or_404(Agent, id=agent_id, state=Agent.State.PENDING).move_to(Agent.State.APPROVED)
    return redirect("manage")


@admins_only
def new_board(request: HttpRequest) -> HttpResponse:
    form = BoardForm(request.POST or None)
    if form.is_valid():
        try:
            with transaction.atomic():
                create_board(**form.cleaned_data)
            return redirect("schedule")
        except Refused as error:
            form.add_error(None, str(error))
    context = {"form": form, "title": "Make a board", "verb": "Make the board"}
    return render(request, "tournaments/form.html", context)


@admins_only
def schedule(request: HttpRequest) -> HttpResponse:
    form = ScheduleForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect(scheduling.schedule(**form.cleaned_data, seed=secrets.randbits(62)))
        except Refused as error:
            form.add_error(None, str(error))
    context = {"form": form, "title": "Schedule a tournament", "verb": "Start it"}
    return render(request, "tournaments/form.html", context)
