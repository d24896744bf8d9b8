"""The buttons that an admin has on a tournament's page."""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from matches.models import Purpose
from tournaments.models import Job, Tournament
from tournaments.queue import scheduler
from tournaments.scheduling import controls
from tournaments.web.forms.schedule import BudgetForm, DeadlineForm
from tournaments.web.views.access import admins_only, user_of
from tournaments.web.views.manage.common import reported, show, valid


class Action(NamedTuple):
    name: str
    do: Callable[[Tournament, User], None]
    done: str
    final: bool = False
    """It cannot be undone, so a page asks first."""


ACTIONS = (
    Action("pause", controls.pause, "Paused. Calls in flight will finish, and are kept."),
    Action("resume", controls.resume, "Resumed."),
    Action("cancel", controls.cancel, "Cancelled. Its finished matches stand.", final=True),
    Action("void", controls.void, "Its matches have left the ratings.", final=True),
)
RATED = Tournament.objects.filter(purpose=Purpose.RATED)


@admins_only
def act(request: HttpRequest, tournament_id: int, action: Action) -> HttpResponse:
    tournament = get_object_or_404(RATED, id=tournament_id)
    if request.method == "POST":
        with reported(request, action.done):
            if "budget" in request.POST:  # Resume sends the one that is typed beside it
                amount = valid(BudgetForm(request.POST))["budget"]
                if amount != tournament.budget:
                    controls.set_budget(tournament, user_of(request), amount)
            action.do(tournament, user_of(request))
        return redirect(tournament)
    if not action.final:
        return HttpResponseNotAllowed(["POST"])
    back = tournament.get_absolute_url()
    return show(request, f"confirm_{action.name}", tournament=tournament, back=back)


@admins_only
@require_POST
def budget(request: HttpRequest, tournament_id: int) -> HttpResponse:
    tournament = get_object_or_404(RATED, id=tournament_id)
    paused = " It stays paused until you resume it." * (tournament.state == Tournament.State.PAUSED)
    with reported(request, f"The budget is changed.{paused}"):
        amount = valid(BudgetForm(request.POST))["budget"]
        controls.set_budget(tournament, user_of(request), amount)
    return redirect(tournament)


@admins_only
@require_POST
def deadline(request: HttpRequest, tournament_id: int) -> HttpResponse:
    tournament = get_object_or_404(RATED, id=tournament_id)
    with reported(request, "The deadline is changed."):
        hours = valid(DeadlineForm(request.POST))["hours"]
        controls.set_deadline(tournament, user_of(request), timedelta(hours=hours))
    return redirect(tournament)


@admins_only
def give_up(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, id=job_id, tournament__purpose=Purpose.RATED)
    if request.method != "POST":
        return show(request, "confirm_give_up", job=job, back=job.tournament.get_absolute_url())
    with reported(request, f"{job.tournament} no longer waits for {job.agent}."):
        scheduler.give_up_on(job, user_of(request))
    return redirect(job.tournament)


@admins_only
@require_POST
def retry(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(
        Job, id=job_id, tournament__purpose__in=[Purpose.RATED, Purpose.RESCORING]
    )
    with reported(request, f"{job.agent} is back in the queue."):
        controls.retry(job, user_of(request))
    return redirect(job.tournament)
