"""The state of the site's machinery: its queue, its workers and its log."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, Min, Q, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from tournaments.models import Event, Heartbeat, Job, Tournament

SILENT_AFTER = timedelta(minutes=1)


def queue_depth() -> dict[str, Any]:
    """Jobs by what they wait for, and since when the oldest has waited for a worker."""
    live = Job.objects.filter(tournament__state__in=Tournament.LIVE)
    due = Q(tournament__state=Tournament.State.RUNNING)
    waiting = Q(state=Job.State.WAITING)
    return live.aggregate(
        waiting=Count("id", filter=waiting & due),
        held=Count("id", filter=waiting & ~due),
        running=Count("id", filter=Q(state=Job.State.RUNNING)),
        stalled=Count("id", filter=Q(state=Job.State.STALLED)),
        oldest=Min(Greatest("since", "tournament__starts"), filter=waiting & due),
    )


def workers() -> QuerySet[Heartbeat]:
    """The last seen first, each marked `alive` or not."""
    alive = Q(seen__gt=timezone.now() - SILENT_AFTER)
    return Heartbeat.objects.annotate(alive=alive).order_by("-seen", "name")


def worker_seen() -> bool:
    return workers().filter(Q(alive=True), role="worker").exists()


def events(tournament: Tournament | None = None) -> QuerySet[Event]:
    """The latest first."""
    logged = tournament.events.all() if tournament else Event.objects.all()
    return logged.select_related("actor", "tournament").order_by("-id")
