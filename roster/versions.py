"""What a version of an agent is made of, when two are the same, and how one is stored."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from django.db.models import QuerySet

from roster import strategies
from roster.agent_settings import About, AgentSettings
from roster.errors import Refused
from roster.models import Agent, Endpoint, Member

_INHERITED: tuple[str, ...] = (
    "owner",
    "scope",
    "name",
    "metered",
    "verified",
    "spending_cap",
    "prompt_name",
)
_INHERITED += tuple(About.model_fields)


@dataclass(frozen=True, slots=True)
class Definition:
    """All that decides how an agent plays. Its endpoints are in order, cheapest first."""

    strategy: str
    options: Mapping[str, Any]
    team: Sequence[Endpoint]
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The keys of `AgentSettings` that are set."""

    @classmethod
    def of(cls, agent: Agent) -> Self:
        return cls(agent.strategy, agent.options, agent.team, agent.call_settings)

    @property
    def models(self) -> list[tuple[str, str, str]]:
        return [(each.protocol, each.url, each.model) for each in self.team]

    @property
    def identity(self) -> str:
        """Two definitions with the same identity are the same version.

        Defaults are left out, so that a strategy's new option changes nobody. Keys, prices and
        limits are left out because they may change within a version.
        """
        try:
            strategy = strategies.build(self.strategy, self.options)
            chosen = strategy.identity()
        except Refused:  # a stored version whose strategy no longer takes its options
            chosen = dict(self.options)
        parts = [self.strategy, chosen, self.models, *filter(None, [self.settings])]
        return json.dumps(parts, sort_keys=True, default=str)


def versions_of(agent: Agent) -> QuerySet[Agent]:
    return Agent.objects.filter(scope=agent.scope, name=agent.name).order_by("version")


def next_version(agent: Agent) -> Agent:
    """Return an unsaved successor to the agent's latest version, for `save_version`."""
    number = versions_of(agent).latest("version").version + 1
    return Agent(version=number, **{name: getattr(agent, name) for name in _INHERITED})


def save_version(agent: Agent, definition: Definition) -> Agent:
    """Store the agent as this definition, with any endpoint that is not saved yet.

    Defaults are written out, so that the version plays the same if one of them changes.
    """
    team = definition.team
    if agent.owner_id and strategies.names_code(definition.strategy):
        raise Refused("strategy: only the operator's own file can name code.")
    agent.options = strategies.build(definition.strategy, definition.options).model_dump()
    protocols, settings = [each.protocol for each in team], AgentSettings(**definition.settings)
    strategies.check_fit(definition.strategy, protocols)
    settings.check_fit(protocols)
    agent.call_settings = settings.chosen_settings()
    agent.strategy, agent.model = definition.strategy, team[-1].model
    agent.save()
    agent.refresh_from_db(fields=["members"])  # forgets a prefetched team
    agent.members.all().delete()
    for position, endpoint in enumerate(team):
        if endpoint.pk is None:
            endpoint.save()
        Member.objects.create(agent=agent, endpoint=endpoint, position=position)
    return agent


def set_about(agent: Agent, fields: Mapping[str, Any]) -> None:
    """Store what visitors are told about this version."""
    if changed := [name for name, value in fields.items() if getattr(agent, name) != value]:
        for name in changed:
            setattr(agent, name, fields[name])
        agent.save(update_fields=changed)
