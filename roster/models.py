"""Contestants and the endpoints that they call."""

from collections.abc import Hashable

from django.conf import settings
from django.db import models
from django.utils import timezone

RECORDED = "recorded"
"""The strategy of an agent whose answers were given elsewhere. It cannot play."""
PRIVATE = ("system", "prompt", "extra_body")
"""Only an agent's owner and admins see these settings, unless the owner publishes them."""


class Endpoint(models.Model):
    """A model or service to call. One without an owner is the operator's own."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True)
    protocol = models.CharField(max_length=20, default="openai")
    url = models.CharField(max_length=500, blank=True)
    model = models.CharField(max_length=200, blank=True)
    sealed_key = models.TextField(blank=True)
    key_env = models.CharField(max_length=100, blank=True)
    concurrency = models.PositiveIntegerField(default=8)
    quirks = models.JSONField(default=list, blank=True)
    # Stated by the owner, in dollars per million tokens.
    input_price = models.FloatField(null=True, blank=True)
    output_price = models.FloatField(null=True, blank=True)

    def __str__(self) -> str:
        return self.model or self.url

    @property
    def server(self) -> Hashable:
        """What shares one concurrency limit. The operator may list one server at several prices."""
        return self.id if self.owner_id else (self.url, self.model, self.key_env)


class Agent(models.Model):
    """One version of a contestant. What it is made of never changes once it has played."""

    class State(models.TextChoices):
        DRAFT = "draft", "Not yet submitted"
        PENDING = "pending", "Waiting for approval"
        APPROVED = "approved", "Approved"
        REJECTED = "rejected", "Rejected"
        RETIRED = "retired", "Retired"

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True)
    # Names from a tournament or results file hold within one board, whose slug this is.
    # Agents submitted on the site share the empty scope.
    scope = models.CharField(max_length=60, blank=True)
    name = models.CharField(max_length=100)
    version = models.PositiveIntegerField(default=1)
    strategy = models.CharField(max_length=200, blank=True)
    options = models.JSONField(default=dict, blank=True)
    # The keys of `AgentSettings` that are set.
    call_settings = models.JSONField(default=dict, blank=True)
    # The model behind it, which joins one model's strategies on a chart.
    model = models.CharField(max_length=200, blank=True)
    endpoints = models.ManyToManyField(Endpoint, through="Member", related_name="agents")

    organisation = models.CharField(max_length=100, blank=True)
    link = models.CharField(max_length=500, blank=True)
    description = models.TextField(blank=True)
    publish_prompt = models.BooleanField(default=False)
    # The public name of its prompt, if that came from a file's [prompts].
    prompt_name = models.CharField(max_length=40, blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.APPROVED)
    state_since = models.DateTimeField(default=timezone.now)
    state_reason = models.TextField(blank=True)
    played = models.BooleanField(default=False)
    metered = models.BooleanField(default=True)
    verified = models.BooleanField(default=False)
    # Dollars, over all that this version plays.
    spending_cap = models.FloatField(null=True, blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["scope", "name", "version"], name="one_agent_version")
        ]

    def __str__(self) -> str:
        return self.name if self.version == 1 else f"{self.name} (v{self.version})"

    @property
    def team(self) -> list[Endpoint]:
        """Its endpoints in order, cheapest first."""
        return [member.endpoint for member in self.members.all()]

    @property
    def chosen_options(self) -> dict[str, object]:
        """Its options, less those that are unset or that training set."""
        if "digest" in self.options:  # the operator's own code
            return dict(self.options["options"])
        unchosen = ("fitted", "probing")
        return {k: v for k, v in self.options.items() if v is not None and k not in unchosen}

    def settings_for(self, *, insider: bool) -> dict[str, object]:
        """Return its settings, with the private ones only for its owner and admins."""
        shown = insider or self.publish_prompt
        return {k: v for k, v in self.call_settings.items() if shown or k not in PRIVATE}

    def move_to(self, state: str, reason: str = "") -> None:
        self.state, self.state_reason, self.state_since = state, reason, timezone.now()
        self.save(update_fields=["state", "state_reason", "state_since"])


class Member(models.Model):
    """An endpoint's place in an agent."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="members")
    endpoint = models.ForeignKey(Endpoint, models.PROTECT)
    position = models.PositiveSmallIntegerField(default=0)

    class Meta:
        ordering = ["position"]
