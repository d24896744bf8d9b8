"""What needs an admin's attention, and what is in play."""

from django.http import HttpRequest, HttpResponse

from matches.models import Board, Purpose
from roster.models import Agent
from tournaments.models import Job, Recurrence, Tournament
from tournaments.queue import monitoring
from tournaments.review import disputes
from tournaments.scheduling import supply
from tournaments.web import uploads
from tournaments.web.views.access import admins_only
from tournaments.web.views.manage.agents import ENTRANTS, UNVERIFIED
from tournaments.web.views.manage.common import page_of, show


@admins_only
def overview(request: HttpRequest) -> HttpResponse:
    uploads.discard_old()
    live = Tournament.objects.filter(
        purpose__in=[Purpose.RATED, Purpose.RESCORING], state__in=Tournament.LIVE
    )
    stalled = Job.objects.filter(state=Job.State.STALLED, tournament__in=live)
    pending = Agent.objects.filter(state=Agent.State.PENDING)
    live = live.select_related("board").order_by("starts", "id")
    skipped = Recurrence.objects.exclude(next_at=None).exclude(skipped="")
    lists = {
        "pending": pending.select_related("owner").order_by("state_since", "id"),
        "disputes": disputes.waiting(),
        "stalled": stalled.select_related("agent", "tournament__board").order_by("since", "id"),
        "paused": live.filter(state=Tournament.State.PAUSED),
        "short": supply.running_out().select_related("task_set").order_by("tasks_left", "id"),
        "unverified": ENTRANTS.filter(UNVERIFIED).order_by("state_since", "id"),
        "skipped": skipped.select_related("board").order_by("next_at", "id"),
    }
    pages = {name: page_of(request, rows, name) for name, rows in lists.items()}
    playing = page_of(request, live.exclude(state=Tournament.State.PAUSED), "playing")
    return show(
        request,
        "overview",
        worker_seen=monitoring.worker_seen(),
        has_board=Board.objects.filter(purpose=Purpose.RATED).exists(),
        lists=pages | {"playing": playing},
        all_well=not any(pages.values()),
    )
