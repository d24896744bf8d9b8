"""When each process was last seen."""

import os
import socket
from datetime import timedelta

from django.utils import timezone

from tournaments.models import Heartbeat

FORGOTTEN_AFTER = timedelta(days=1)


def process_name() -> str:
    return f"{socket.gethostname()[:60]}:{os.getpid()}"


def beat(name: str, role: str) -> None:
    now = timezone.now()
    if not Heartbeat.objects.filter(name=name).update(seen=now, role=role):
        Heartbeat.objects.filter(seen__lt=now - FORGOTTEN_AFTER).delete()
        Heartbeat.objects.get_or_create(name=name, defaults={"role": role, "seen": now})
