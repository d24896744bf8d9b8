"""The state of the site's machinery: its queue, its workers, its log and its spend."""

from datetime import timedelta
from typing import Any

from django.db.models import Case, Count, F, Min, Q, QuerySet, Sum, Value, When
from django.db.models.functions import Coalesce, Greatest, NullIf
from django.utils import timezone

from tournaments.models import Event, Heartbeat, Job, Spend, Tournament

SILENT_AFTER = timedelta(minutes=1)
_SUMS = {
    "dollars": Sum("usd"),
    "call_count": Sum("calls", default=0),
    "token_count": Sum("tokens", default=0),
    "unpriced_calls": Sum("calls", filter=Q(usd=None), default=0),
    "judge_dollars": Sum("usd", filter=Q(judge=True)),
    "judge_calls": Sum("calls", filter=Q(judge=True), default=0),
    "failures": Sum("failed_attempts", default=0),
}
SPEND_GROUPINGS: dict[str, dict[str, Any]] = {
    "agent": {
        # A judge has rows of its own, whoever's answers it marked.
        "name": Case(When(judge=True, then="endpoint__model"), default="job__agent__name"),
        **{
            name: Case(When(judge=False, then=f"job__agent__{name.removeprefix('agent_')}"))
            for name in ("agent_id", "version", "scope")
        },
    },
    "model": {"name": Coalesce(NullIf("model", Value("")), "endpoint__model")},
    "day": {"name": F("day")},
}


def queue_depth() -> dict[str, Any]:
    """Count jobs by what they wait for, and find since when one has waited for a worker."""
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
    """List processes with the last seen first, each marked `alive` or not."""
    alive = Q(seen__gt=timezone.now() - SILENT_AFTER)
    return Heartbeat.objects.annotate(alive=alive).order_by("-seen", "name")


def worker_seen() -> bool:
    return workers().filter(Q(alive=True), role="worker").exists()


def events(tournament: Tournament | None = None) -> QuerySet[Event]:
    """List the log, latest first."""
    logged = tournament.events.all() if tournament else Event.objects.all()
    return logged.select_related("actor", "tournament__board").order_by("-id")


def total_spend(spend: QuerySet[Spend]) -> dict[str, Any]:
    """Dollars are None, never 0, where no call had a known price."""
    return spend.aggregate(**_SUMS)


def grouped_spend(spend: QuerySet[Spend], by: str) -> QuerySet[Any]:
    """The latest day comes first, or the dearest agent or model."""
    rows: QuerySet[Any] = spend.values(**SPEND_GROUPINGS[by]).annotate(**_SUMS)
    if by == "day":
        return rows.order_by("-name")
    return rows.order_by(F("dollars").desc(nulls_last=True), "-token_count", *SPEND_GROUPINGS[by])
