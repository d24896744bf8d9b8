"""What the site keeps account of, beside results."""

import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from roster.models import Endpoint
from tournaments.models.play import Job, Tournament


class Spend(models.Model):
    """One day's calls by one job to one endpoint, added to as each reply is saved."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="spend", db_index=False)
    endpoint = models.ForeignKey(Endpoint, models.PROTECT, related_name="spend")
    # The calls are a judge's, on the job's answers. They count towards budgets, but not caps.
    judge = models.BooleanField(default=False)
    day = models.DateField(db_index=True)
    # As the endpoint named it in its replies.
    model = models.CharField(max_length=200, blank=True)
    # The `roster.prices.Price` charged that day. It and `usd` are null if none was known.
    price = models.JSONField(null=True, blank=True)
    usd = models.FloatField(null=True, blank=True)
    calls = models.BigIntegerField()
    tokens = models.BigIntegerField()
    failed_attempts = models.BigIntegerField()
    non_answers = models.BigIntegerField()
    last_error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["job", "endpoint", "day", "model"], name="one_spend")
        ]


class Event(models.Model):
    """A line in the log of what admins, owners and the scheduler did."""

    at = models.DateTimeField(default=timezone.now)
    # Null for the scheduler.
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True)
    tournament = models.ForeignKey(Tournament, models.CASCADE, "events", null=True, blank=True)
    text = models.TextField()


class Notice(models.Model):
    """A mail still to send. It is written in the transaction that it tells of."""

    address = models.EmailField()
    subject = models.CharField(max_length=200)
    body = models.TextField()
    due = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)


class Heartbeat(models.Model):
    """When a process was last seen at work."""

    name = models.CharField(max_length=100, primary_key=True)
    role = models.CharField(max_length=20)
    seen = models.DateTimeField()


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


class Token(models.Model):
    """Lets a program act as its owner through the API. The secret itself is never stored."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)
    used = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name
