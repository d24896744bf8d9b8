"""Who plays a tournament, when, and within what limits."""

import uuid
from collections.abc import Iterable
from datetime import timedelta
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.utils import timezone

from matches.models import Board
from roster.errors import Refused
from roster.models import Agent
from tournaments.scheduling import recurrences, round_robin
from tournaments.web.forms.fields import PlainForm, number

# The fields that each choice of time needs. It ignores the others among them.
NEEDS = {"now": {"agents"}, "at": {"agents", "starts", "zone"}, "cron": {"cron", "zone"}}


@cache
def _zones() -> dict[str, str]:
    return {name: name.replace("_", " ") for name in sorted(available_timezones() | {"UTC"})}


def _budget_field(help_text: str) -> forms.Field:
    return number("budget", "Budget, in dollars", help_text)


class ScheduleForm(PlainForm):
    when = forms.ChoiceField(
        choices={"now": "Now", "at": "At a time", "cron": "Again and again"},
        initial="now",
        widget=forms.RadioSelect,
    )
    starts = forms.DateTimeField(
        label="Start", required=False, widget=forms.DateTimeInput({"type": "datetime-local"})
    )
    cron = forms.CharField(
        label="Cron expression",
        max_length=100,
        required=False,
        help_text="Minute, hour, day, month, weekday: 0 9 * * mon is every Monday at 09:00. Each "
        "tournament takes in every agent that is approved by then.",
    )
    zone = forms.ChoiceField(label="Time zone", choices=_zones, initial="UTC", required=False)
    agents = forms.TypedMultipleChoiceField(
        coerce=int, required=False, widget=forms.CheckboxSelectMultiple
    )
    rounds = number("rounds", "Rounds", "Every pair meets in every round.", initial=3)
    budget = _budget_field("Optional. Reaching it pauses the tournament.")
    deadline_hours = number(
        "deadline_hours",
        "Deadline, in hours",
        "Runs still stalled by then are left unrated.",
        initial=round_robin.TIME_ALLOWED // timedelta(hours=1),
    )
    name = forms.CharField(max_length=100, required=False, help_text="Optional.")
    settle = forms.IntegerField(
        label="Stop when this many first places are settled",
        min_value=1,
        max_value=999,
        required=False,
        help_text="Optional. 1 finds the leader. The rounds above are then the most.",
    )
    contenders_only = forms.BooleanField(
        label="Go on only with agents that could still reach those places",
        initial=True,
        required=False,
    )

    def __init__(self, data: Any, board: Board) -> None:
        self.field = {agent.id: agent for agent in round_robin.entrants(board)}
        super().__init__(data, initial={"agents": list(self.field)})
        agents = self.fields["agents"]
        assert isinstance(agents, forms.ChoiceField)
        agents.choices = [(agent.id, str(agent)) for agent in self.field.values()]

    def full_clean(self) -> None:
        # In its zone, Django refuses a local time that a clock change repeats or skips.
        zone = self.data.get("zone")
        with timezone.override(zone if zone in _zones() else "UTC"):
            super().full_clean()

    def clean_starts(self) -> object:
        try:
            round_robin.check_start(self.cleaned_data["starts"])
        except Refused as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["starts"]

    def clean_cron(self) -> str:
        cron = " ".join(self.cleaned_data["cron"].split())
        try:
            if cron:
                recurrences.next_time(cron, "UTC", timezone.now())
        except Refused as error:
            raise forms.ValidationError(str(error)) from None
        return cron

    def clean(self) -> None:
        needed = NEEDS.get(self.cleaned_data.get("when", ""), set())
        for name in set.union(*NEEDS.values()):
            if name not in needed:
                self.errors.pop(name, None)
                self.cleaned_data[name] = None
            elif name not in self.errors and not self.cleaned_data[name]:
                self.add_error(name, self.fields[name].error_messages["required"])

    @property
    def entrants(self) -> list[Agent]:
        chosen = self.cleaned_data["agents"] or self.field
        return [agent for agent_id, agent in self.field.items() if agent_id in chosen]

    @property
    def limits(self) -> dict[str, Any]:
        data = self.cleaned_data
        allowed = timedelta(hours=data["deadline_hours"])
        names = ("rounds", "budget", "settle", "contenders_only")
        return {name: data[name] for name in names} | {"time_allowed": allowed}


class ConfirmationForm(forms.Form):
    """Each estimate has a key, so that confirming it twice schedules once."""

    key = forms.UUIDField(widget=forms.HiddenInput)


class BudgetForm(PlainForm):
    budget = _budget_field("")


class DeadlineForm(PlainForm):
    hours = number("deadline_hours", "Deadline, in hours")


class CatchUpForm(PlainForm):
    """The page lists the agents with their costs, so the form needs no estimate of its own."""

    agents = forms.TypedMultipleChoiceField(
        coerce=int, error_messages={"required": "Tick at least one."}
    )
    latest = forms.IntegerField(
        label="Only the latest rounds",
        min_value=1,
        required=False,
        help_text="Optional: how many. Fewer cost less, and give a wider rank range.",
    )
    budget = _budget_field("Optional. Reaching it pauses the catch-up.")
    key = forms.UUIDField(widget=forms.HiddenInput, initial=uuid.uuid4)

    def __init__(self, data: Any, agents: Iterable[Agent]) -> None:
        super().__init__(data, auto_id="catch_up_%s")
        field = self.fields["agents"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(agent.id, str(agent)) for agent in agents]


class ApprovalBudgetForm(PlainForm):
    budget = number(
        "budget",
        "Budget for each newly approved agent, in dollars",
        "It plays the latest rounds that fit. Leave it empty to start no catch-up on approval.",
    )
