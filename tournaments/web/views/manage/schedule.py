"""Scheduling: a form, an estimate, and then the tournament or the recurrence."""

import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from matches.boards import playable
from matches.models import Board
from matches.rounds import enough_tasks
from roster.models import Agent
from tournaments.models import Recurrence
from tournaments.scheduling import catch_up, recurrences, round_robin, settling
from tournaments.scheduling.estimates import Estimate, estimate
from tournaments.web.forms.schedule import (
    ApprovalBudgetForm,
    CatchUpForm,
    ConfirmationForm,
    ScheduleForm,
)
from tournaments.web.views.access import admins_only, user_of
from tournaments.web.views.manage.boards import LISTED
from tournaments.web.views.manage.common import page_of, refusals_on, reported, show, valid


@admins_only
def choose_board(request: HttpRequest) -> HttpResponse:
    page = page_of(request, LISTED.filter(closed=False, imported=False).order_by("-id"))
    boards = [board for board in page if playable(board)]
    if len(boards) == 1 and not page.has_other_pages():
        return redirect("schedule-on", boards[0].slug)
    return show(request, "choose_board", boards=boards, page=page)


@admins_only
def schedule(request: HttpRequest, slug: str) -> HttpResponse:
    board = get_object_or_404(LISTED, slug=slug)
    form = ScheduleForm(request.POST or None, board)
    if "change" not in request.POST and form.is_valid():
        with refusals_on(form):
            step = _confirm if "key" in request.POST else _estimate
            return step(request, board, form)
    agents = list(round_robin.eligible(board).prefetch_related("members__endpoint"))
    return show(
        request,
        "schedule",
        board=board,
        form=form,
        incompatible=len(agents) - len(form.field),
        playable=playable(board),
        catching_up=_catching_up(board, agents),
    )


def _catching_up(board: Board, agents: list[Agent]) -> dict[str, Any]:
    backlogs = catch_up.backlogs(board, agents)
    shares = catch_up.estimate(board, backlogs)
    return {
        "able": [(each, shares[each.agent.id]) for each in backlogs if each.rounds],
        "unable": [each for each in backlogs if not each.rounds],
        "total": Estimate(0, [each.shares[0] for each in shares.values()]),
        "form": CatchUpForm(None, []),
        "on_approval": ApprovalBudgetForm(
            initial={"budget": board.catch_up_budget}, auto_id="approval_%s"
        ),
    }


@admins_only
@require_POST
def start_catch_up(request: HttpRequest, slug: str) -> HttpResponse:
    board = get_object_or_404(LISTED, slug=slug)
    able = round_robin.entrants(board)
    with reported(request):
        data = valid(CatchUpForm(request.POST, able))
        agents = [agent for agent in able if agent.id in data["agents"]]
        details = {"key": data["key"].hex, "actor": user_of(request), "budget": data["budget"]}
        return redirect(catch_up.schedule(board, agents, data["latest"], **details))
    return redirect("schedule-on", slug)


@admins_only
@require_POST
def set_catch_up_budget(request: HttpRequest, slug: str) -> HttpResponse:
    board = get_object_or_404(LISTED, slug=slug)
    with reported(request, "Saved."):
        budget = valid(ApprovalBudgetForm(request.POST))["budget"]
        catch_up.set_budget(board, user_of(request), budget)
    return redirect("schedule-on", slug)


def _estimate(request: HttpRequest, board: Board, form: ScheduleForm) -> HttpResponse:
    data = form.cleaned_data
    round_robin.check_field(board, form.entrants, data["rounds"])
    settling.check(board, data["settle"], len(form.entrants))
    left = len(enough_tasks(board, data["rounds"]))
    return show(
        request,
        "estimate",
        board=board,
        form=form,
        plan=data,
        estimate=estimate(board, form.entrants, data["rounds"]),
        times=recurrences.next_times(data["cron"], data["zone"]) if data["cron"] else [],
        tasks_suffice_for=left // (data["rounds"] * board.tasks_per_match),
        confirmation=ConfirmationForm(initial={"key": uuid.uuid4()}),
    )


def _confirm(request: HttpRequest, board: Board, form: ScheduleForm) -> HttpResponse:
    data, admin = form.cleaned_data, user_of(request)
    if data["cron"]:
        recurrences.repeat(board, admin, cron=data["cron"], zone=data["zone"], **form.limits)
        messages.success(request, f"Tournaments will recur on {board}.")
        return redirect("recurrences")
    key = valid(ConfirmationForm(request.POST))["key"].hex
    details = {"name": data["name"], "starts": data["starts"], "actor": admin}
    details["zone"] = data["zone"] or "UTC"
    return redirect(round_robin.schedule_once(key, board, form.entrants, **details, **form.limits))


@admins_only
def recurring(request: HttpRequest) -> HttpResponse:
    standing = Recurrence.objects.exclude(next_at=None).select_related("board")
    page = page_of(request, standing.order_by("next_at", "id"))
    rows = [(each, recurrences.next_times(each.cron, each.zone, 3)) for each in page]
    return show(request, "recurrences", page=page, rows=rows)


@admins_only
@require_POST
def stop(request: HttpRequest, recurrence_id: int) -> HttpResponse:
    recurrence = get_object_or_404(Recurrence, id=recurrence_id)
    with reported(request, "The recurrence is stopped."):
        recurrences.stop(recurrence, user_of(request))
    return redirect("recurrences")
