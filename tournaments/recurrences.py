"""Tournaments that repeat on a cron schedule, with whoever is approved by then."""

import secrets
from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from roster.errors import Refused
from tournaments import notices
from tournaments.models import Event, Recurrence, Tournament
from tournaments.scheduling import eligible, misfit, schedule


def next_time(cron: str, zone: str, after: datetime) -> datetime:
    if len(cron.split()) != 5:
        raise Refused("A cron expression has five fields: minute, hour, day, month and weekday.")
    try:
        return next(CronSim(cron, after.astimezone(ZoneInfo(zone))))
    except (CronSimError, StopIteration) as error:
        raise Refused(f"This cron expression names no time: {error or 'no day fits'}.") from None


def start_due(now: datetime) -> None:
    """Times that were missed while the site was down give one tournament between them."""
    for recurrence in Recurrence.objects.filter(next_at__lte=now).select_related("board"):
        with transaction.atomic():
            # Of two schedulers, only one moves it on.
            due = Recurrence.objects.filter(id=recurrence.id, next_at=recurrence.next_at)
            if due.update(next_at=next_time(recurrence.cron, recurrence.zone, now)):
                _start(recurrence)


def _start(recurrence: Recurrence) -> None:
    board = recurrence.board
    try:
        if recurrence.tournament_set.filter(state__in=Tournament.LIVE).exists():
            raise Refused("The one before it has not ended.")
        schedule(
            board,
            [agent for agent in eligible(board) if not misfit(board, agent)],
            recurrence.rounds,
            seed=secrets.randbits(62),
            starts=timezone.now(),
            time_allowed=recurrence.time_allowed,
            budget=recurrence.budget,
            recurrence=recurrence,
        )
    except Refused as error:
        text = f"Skipped a recurring tournament on {board}. {error}"
        Event.objects.create(text=text)
        notices.tell_admins(text, reverse("manage"))
