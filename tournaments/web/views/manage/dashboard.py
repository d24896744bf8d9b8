"""Spend, the queue, the workers and the log."""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from tournaments.models import Spend, Tournament
from tournaments.queue import monitoring
from tournaments.web.views.access import admins_only
from tournaments.web.views.manage.common import page_of, show

PERIODS = {"1": "Today", "7": "7 days", "30": "30 days", "all": "All time"}
LATEST_EVENTS = 8


@admins_only
def dashboard(request: HttpRequest) -> HttpResponse:
    by = asked if (asked := request.GET.get("by", "")) in monitoring.SPEND_GROUPINGS else "agent"
    days = asked if (asked := request.GET.get("days", "")) in PERIODS else "30"
    spend = Spend.objects.all()
    if days != "all":
        spend = spend.filter(day__gt=timezone.now().date() - timedelta(days=int(days)))
    return show(
        request,
        "dashboard",
        by=by,
        groupings=list(monitoring.SPEND_GROUPINGS),
        days=days,
        periods=PERIODS,
        total=monitoring.total_spend(spend),
        page=page_of(request, monitoring.grouped_spend(spend, by)),
        queue=monitoring.queue_depth(),
        workers=page_of(request, monitoring.workers(), "workers"),
        events=monitoring.events()[:LATEST_EVENTS],
    )


@admins_only
def log(request: HttpRequest, tournament_id: int | None = None) -> HttpResponse:
    tournament = None if tournament_id is None else get_object_or_404(Tournament, id=tournament_id)
    page = page_of(request, monitoring.events(tournament))
    return show(request, "log", page=page, tournament=tournament)
