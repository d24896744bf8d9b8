"""Agents that people enter on the site."""

from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db import transaction

from roster.errors import Refused
from roster.models import Agent, Endpoint, Member
from roster.protocols.urls import is_known_provider


@transaction.atomic
def submit(
    owner: User, name: str, strategy: str, options: Mapping[str, object], team: list[Endpoint]
) -> Agent:
    if Agent.objects.filter(scope="", name__iexact=name).exists():
        raise Refused(f"The name {name} is taken.")
    agent = Agent.objects.create(
        owner=owner,
        name=name,
        strategy=strategy,
        options=dict(options),
        model=team[-1].model,
        state=Agent.State.PENDING,
        metered=all(is_known_provider(endpoint.url) for endpoint in team),
    )
    for position, endpoint in enumerate(team):
        endpoint.owner = owner
        endpoint.save()
        Member.objects.create(agent=agent, endpoint=endpoint, position=position)
    return agent
