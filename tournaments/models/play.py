"""Tournaments, and the jobs through which workers play them."""

from datetime import UTC, datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from django.db import models
from django.urls import reverse
from django.utils import timezone

from matches.models import Board, DetectorVersion, Purpose, Round, Run
from roster.models import Agent


class Recurrence(models.Model):
    """Schedules a tournament of every approved agent at each time of a cron expression."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="recurrences")
    cron = models.CharField(max_length=100)
    zone = models.CharField(max_length=60)
    rounds = models.PositiveIntegerField()
    budget = models.FloatField(null=True, blank=True)
    time_allowed = models.DurationField()
    settle = models.PositiveSmallIntegerField(null=True, blank=True)
    contenders_only = models.BooleanField(default=True)
    # Null once it is stopped.
    next_at = models.DateTimeField(null=True, blank=True)
    # Why its latest time gave no tournament. Empty if that gave one.
    skipped = models.TextField(blank=True, db_default="")


class Tournament(models.Model):
    class State(models.TextChoices):
        SCHEDULED = "scheduled", "Scheduled"
        RUNNING = "running", "Running"
        PAUSED = "paused", "Paused"
        FINISHED = "finished", "Finished"
        CANCELLED = "cancelled", "Cancelled"
        VOID = "void", "Void"

    LIVE = (State.SCHEDULED, State.RUNNING, State.PAUSED)

    board = models.ForeignKey(Board, models.CASCADE, related_name="tournaments")
    name = models.CharField(max_length=100)
    # The rounds that it plays in, which it may share with other tournaments.
    rounds = models.ManyToManyField(Round, related_name="tournaments")
    seed = models.BigIntegerField(default=0)
    # Only a rated tournament has a public page.
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.RATED)
    # For a rescoring, the version that it scores by. For any other tournament, the one that its
    # board ranked by when it finished, which its permanent link keeps showing.
    scored_by = models.ForeignKey(DetectorVersion, models.CASCADE, "+", null=True, blank=True)
    # Shared by the tournaments of one file, or set by a request that must schedule only once.
    fingerprint = models.CharField(max_length=64, blank=True)

    # Some of its rounds were drawn by earlier tournaments.
    catch_up = models.BooleanField(default=False)
    # It stops once so many first places are settled, or else after `most_rounds`.
    settle = models.PositiveSmallIntegerField(null=True, blank=True)
    most_rounds = models.PositiveIntegerField(null=True, blank=True)
    # Meanwhile it goes on only with the agents that could still reach those places.
    contenders_only = models.BooleanField(default=True)
    # Whether they were settled, and when, in words for visitors.
    outcome = models.TextField(blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.SCHEDULED)
    starts = models.DateTimeField(default=timezone.now)
    deadline = models.DateTimeField()
    # The time zone in which its start was chosen.
    zone = models.CharField(max_length=60, default="UTC", db_default="UTC")
    paused = models.DateTimeField(null=True, blank=True)
    # In dollars. Calls whose price is unknown do not count towards it.
    budget = models.FloatField(null=True, blank=True)
    # Running its file again undoes neither an admin's pause nor an admin's budget.
    paused_by_admin = models.BooleanField(default=False)
    budget_by_admin = models.BooleanField(default=False)
    recurrence = models.ForeignKey(Recurrence, models.SET_NULL, null=True, blank=True)
    finished = models.DateTimeField(null=True, blank=True)
    voided = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def rated(self) -> bool:
        return self.purpose == Purpose.RATED

    @property
    def full_name(self) -> str:
        """Every board has a "Tournament 1". Owners read this, so a hidden board goes unnamed."""
        return self.name if self.board.hidden else f"{self.name} on {self.board}"

    @property
    def start_text(self) -> str:
        return self._in_zone(self.starts)

    @property
    def deadline_text(self) -> str:
        return self._in_zone(self.deadline)

    def _in_zone(self, moment: datetime) -> str:
        """Write a time in its zone, and then in UTC, which every other time on the site is in."""
        local, utc = moment.astimezone(ZoneInfo(self.zone)), moment.astimezone(UTC)
        text = f"{local.day} {local:%b %Y, %H:%M}"
        if self.zone == "UTC":
            return f"{text} UTC"
        day = "" if utc.day == local.day else f"{utc.day} {utc:%b}, "
        return f"{text} in {self.zone.replace('_', ' ')} ({day}{utc:%H:%M} UTC)"

    def get_absolute_url(self) -> str:
        if self.purpose == Purpose.RESCORING:
            return reverse("manage-detectors", args=[self.board.slug])
        return reverse("tournament", args=[self.id])


class Rescoring(models.Model):
    """What a tournament whose purpose is rescoring has to score. No agent is called for it."""

    tournament = models.OneToOneField(Tournament, models.CASCADE, primary_key=True)
    # The board is to rank by the version once all is scored, and plays nothing until then.
    adopts = models.BooleanField(default=False)
    # The tournament that set off this upgrade, and whose budget pays for a judge's calls.
    payer = models.ForeignKey(Tournament, models.SET_NULL, "+", null=True, blank=True)
    # Null stands for every agent.
    agent_ids = models.JSONField(null=True, blank=True)

    def runs(self) -> models.QuerySet[Run]:
        board = self.tournament.board
        runs = Run.objects.filter(round__board=board, state=Run.State.DONE)
        if not self.adopts and board.purpose == Purpose.RATED:
            runs = runs.filter(rated=True)
        return runs if self.agent_ids is None else runs.filter(agent__in=self.agent_ids)

    def unscored(self) -> models.QuerySet[Run]:
        return self.runs().exclude(scorecards__version=self.tournament.scored_by_id)


class Job(models.Model):
    """One entrant's runs in one tournament: the unit that a worker leases."""

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting for a worker"
        RUNNING = "running", "Playing"
        RESTING = "resting", "Waiting for the others' results"
        STALLED = "stalled", "Stalled"
        DONE = "done", "Done"

    tournament = models.ForeignKey(Tournament, models.CASCADE, related_name="jobs")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="jobs")
    state = models.CharField(max_length=8, choices=State, default=State.WAITING, db_index=True)
    since = models.DateTimeField(default=timezone.now)
    # Fit for any visitor: a download's progress, or the kind of stall.
    status = models.CharField(max_length=300, blank=True)
    # The endpoint's own words, for the owner and admins. If the fault is ours, for admins alone.
    detail = models.TextField(blank=True)
    # The stall is the site's fault, such as a failed download, and never counts against the agent.
    our_fault = models.BooleanField(default=False)
    # With vision on, it is stalled only because a rival is.
    waits_for_rival = models.BooleanField(default=False)
    # The id of the last round that it may play for now, if its tournament may stop early.
    through_round = models.BigIntegerField(null=True, blank=True)
    stalls = models.PositiveIntegerField(default=0)
    # Null on a stalled job means that only its owner or an admin can set it going.
    retry_at = models.DateTimeField(null=True, blank=True)

    # When each call that a stall cut short was first tried, if the endpoint reports its own costs.
    first_tries = models.JSONField(default=dict, blank=True)

    # The dollars that its worker expects a run to cost, so that other workers leave enough for it.
    usd_a_run = models.FloatField(default=0, db_default=0)

    worker = models.CharField(max_length=100, blank=True)
    lease_ends = models.DateTimeField(null=True, blank=True)
    # Raised by every claim. A write that carries an older number is refused.
    attempt = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tournament", "agent"], name="one_entry")]

    @cached_property
    def board(self) -> Board:
        """Its board, with the detector version that this job scores by."""
        board, version = self.tournament.board, self.tournament.scored_by
        rescores = self.tournament.purpose == Purpose.RESCORING
        return board.scored_by(version) if version and rescores else board
