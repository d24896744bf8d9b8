import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone


class Check(models.Model):
    """One test of a connection, which may not belong to any agent yet."""

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting for a worker"
        RUNNING = "running", "Calling the endpoint"
        DONE = "done", "Done"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    # The fields of an `Endpoint`. Emptied when the test ends, since they hold the sealed key.
    endpoint = models.JSONField()
    state = models.CharField(max_length=8, choices=State, default=State.WAITING, db_index=True)
    created = models.DateTimeField(default=timezone.now)
    # A `tournaments.agents.connection_checks.CheckResult`.
    finding = models.JSONField(null=True, blank=True)
