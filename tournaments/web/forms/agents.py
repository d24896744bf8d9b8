"""The forms on which an agent is entered and its limits are set."""

from itertools import zip_longest
from typing import Any

from django import forms
from django.contrib.auth.models import User

from roster.errors import Refused
from roster.models import Agent, Endpoint
from roster.strategies import STRATEGIES, default_for
from roster.submissions import LONGEST_NAME, Invalid
from roster.versions import Definition
from tournaments.web.forms.agents_endpoint import EndpointForm, TermsForm
from tournaments.web.forms.agents_options import AboutForm, OptionsForm, SettingsForm


class CapForm(forms.Form):
    spending_cap = forms.FloatField(
        label="Spending cap, in dollars",
        min_value=0.01,
        max_value=1e9,
        required=False,
        help_text="Over all that this version plays. At the cap it stops until you raise it.",
    )

    def refuse(self, error: Refused) -> None:
        field = error.field if isinstance(error, Invalid) else None
        self.add_error(field if field in self.fields else None, str(error))


class LimitsForm(CapForm):
    def __init__(self, data: Any, agent: Agent) -> None:
        super().__init__(data, initial={"spending_cap": agent.spending_cap}, label_suffix="")
        self.members = [TermsForm(data, *member) for member in enumerate(agent.team)]

    def is_valid(self) -> bool:
        return super().is_valid() and all(member.is_valid() for member in self.members)

    def team(self) -> list[Endpoint]:
        return [member.applied_to(member.before) for member in self.members if member.before]


class AgentForm(CapForm):
    """The form has a part for each strategy and team member. Only those in use must be valid.

    `before` is the agent that is being changed, whose name stays.
    """

    name = forms.CharField(
        max_length=LONGEST_NAME, help_text="Shown on the leaderboard. It cannot change."
    )
    strategy = forms.ChoiceField(choices=lambda: [(name, name) for name in STRATEGIES])

    def __init__(self, data: Any, owner: User, before: Agent | None = None) -> None:
        strategy = before.strategy if before else next(iter(STRATEGIES))
        initial = {"strategy": strategy, "spending_cap": before and before.spending_cap}
        if data and data.get("strategy") == "single" and not data.get("e0-provider"):
            data = data.copy()
            data["strategy"] = default_for(data.get("e0-protocol", ""))
        super().__init__(data, initial=initial, label_suffix="")
        if before:
            del self.fields["name"]
        self.options = {
            name: OptionsForm(name, data, before.options if before and name == strategy else {})
            for name in STRATEGIES
        }
        self.settings, self.about = SettingsForm(data, before), AboutForm(data, before)
        places = range(max(each.team_sizes[-1] for each in STRATEGIES.values()))
        self.members = [
            EndpointForm(data, position, endpoint, owner)
            for position, endpoint in zip_longest(places, before.team if before else [])
        ]

    def is_valid(self) -> bool:
        super().is_valid()
        used = [self, self.settings, self.about, *self._parts()]
        self.show_errors_of(*used)
        return self.is_bound and not any(part.errors for part in used)

    def show_errors_of(self, *shown: forms.Form) -> None:
        for part in (self, self.settings, self.about, *self.options.values(), *self.members):
            if part not in shown:
                part.errors.clear()

    def definition(self) -> Definition:
        strategy = self.cleaned_data["strategy"]
        team = [member.endpoint for member in self._team(strategy)]
        settings = self.settings.checked.chosen_settings()
        return Definition(strategy, self.options[strategy].cleaned_data, team, settings)

    def _parts(self) -> list[forms.Form]:
        strategy = self["strategy"].data
        return [self.options[strategy], *self._team(strategy)] if strategy in self.options else []

    def _team(self, strategy: str) -> list[EndpointForm]:
        sizes = STRATEGIES[strategy].team_sizes
        return [m for m in self.members[: sizes[-1]] if m.position < sizes[0] or m.filled]


class AgentSearchForm(forms.Form):
    q = forms.CharField(
        label="Find by name, model or owner", label_suffix="", max_length=200, required=False
    )
