"""Tournaments that repeat on a cron schedule, with whoever is approved by then."""

import secrets
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from matches.boards import require_open
from matches.models import Board
from roster.errors import Refused
from tournaments.models import Event, Job, Recurrence, Tournament
from tournaments.scheduling.controls import log
from tournaments.scheduling.round_robin import (
    TIME_ALLOWED,
    entrants,
    schedule,
)
from tournaments.site import notices


def next_time(cron: str, zone: str, after: datetime) -> datetime:
    if len(cron.split()) != 5:
        raise Refused("A cron expression has five fields: minute, hour, day, month and weekday.")
    try:
        return next(CronSim(cron, after.astimezone(ZoneInfo(zone))))
    except (CronSimError, StopIteration) as error:
        cause = str(error) or "no day fits"
        raise Refused(f"This cron expression names no time: {cause}.") from None


def next_times(cron: str, zone: str, count: int = 5) -> list[datetime]:
    times = [timezone.now()]
    for _ in range(count):
        times.append(next_time(cron, zone, times[-1]))
    return times[1:]


@transaction.atomic
def repeat(
    board: Board,
    actor: User,
    *,
    cron: str,
    zone: str,
    rounds: int,
    budget: float | None = None,
    time_allowed: timedelta = TIME_ALLOWED,
    settle: int | None = None,
    contenders_only: bool = True,
) -> Recurrence:
    """Start a recurrence, or return the same one if it stands, as after a double click."""
    require_open(Board.objects.select_for_update().get(id=board.id))
    recurrence, new = board.recurrences.exclude(next_at=None).get_or_create(
        {"next_at": next_time(cron, zone, timezone.now())},
        board=board,
        cron=cron,
        zone=zone,
        rounds=rounds,
        budget=budget,
        time_allowed=time_allowed,
        settle=settle,
        contenders_only=contenders_only,
    )
    if new:
        log(actor, f"Set tournaments on {board} to recur at {cron} ({zone}).")
    return recurrence


@transaction.atomic
def stop(recurrence: Recurrence, actor: User) -> None:
    """Stop the recurrence. A tournament that it has already scheduled plays on."""
    if not Recurrence.objects.filter(id=recurrence.id).exclude(next_at=None).update(next_at=None):
        raise Refused("That recurrence is already stopped.")
    log(actor, f"Stopped the recurrence {recurrence.cron} on {recurrence.board}.")


def start_due(now: datetime) -> None:
    """Times that were missed while the site was down give one tournament between them."""
    for recurrence in Recurrence.objects.filter(next_at__lte=now).select_related("board"):
        with transaction.atomic():
            # Of two schedulers, only one moves it on.
            due = Recurrence.objects.filter(id=recurrence.id, next_at=recurrence.next_at)
            if due.update(next_at=next_time(recurrence.cron, recurrence.zone, now)):
                _start(recurrence)


def _start(recurrence: Recurrence) -> None:
    board, recurrence.skipped = recurrence.board, ""
    try:
        # An entrant that keeps stalling has until its deadline, and delays nobody else.
        before = recurrence.tournament_set.filter(state__in=Tournament.LIVE)
        unfinished = Job.objects.filter(tournament__in=before).exclude(state=Job.State.DONE)
        playing = Q(stalls=0, state__in=(Job.State.WAITING, Job.State.RUNNING))
        if unfinished.filter(playing | Q(tournament__state=Tournament.State.PAUSED)).exists():
            raise Refused("The one before it has not ended.")
        schedule(
            board,
            entrants(board),
            recurrence.rounds,
            seed=secrets.randbits(62),
            starts=timezone.now(),
            time_allowed=recurrence.time_allowed,
            budget=recurrence.budget,
            settle=recurrence.settle,
            contenders_only=recurrence.contenders_only,
            recurrence=recurrence,
            zone=recurrence.zone,
        )
    except Refused as error:
        text = f"Skipped a recurring tournament on {board}. {error}"
        Event.objects.create(text=text)
        notices.tell_admins(text, reverse("manage"))
        recurrence.skipped = str(error)
    recurrence.save(update_fields=["skipped"])
