"""The rules for agents that people enter on the site, and the rows that they become."""

import json
import re
import unicodedata
from collections.abc import Sequence

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from roster.errors import Refused
from roster.keys import seal
from roster.models import Agent, Endpoint
from roster.protocols import LABELS, needs_model
from roster.protocols.guard import check_url
from roster.protocols.providers import is_known_provider, provider_of
from roster.protocols.urls import clean_url, origin
from roster.targets import price_of
from roster.versions import Definition, next_version, save_version, versions_of
from roster.wording import counted

PROTOCOLS = {name: label for name, label in LABELS.items() if name != "local"}
NO_KEY = "none"
LONGEST_NAME = 60
MOST_CONCURRENCY = 64


class Invalid(Refused):
    """A refusal that one field is to blame for."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def public_url(protocol: str, pasted: str) -> str:
    """Return the URL in its one spelling, if a stranger may have the site call it."""
    if protocol not in PROTOCOLS:
        raise Invalid("protocol", f"The protocol must be one of: {', '.join(PROTOCOLS)}.")
    try:
        url = clean_url(protocol, pasted)
        check_url(url, settings.ENDPOINT_HOSTS)
    except ValueError as error:
        raise Invalid("url", str(error)) from error
    return url


def endpoint(protocol: str, url: str, model: str, key: str, before: Endpoint | None) -> Endpoint:
    """Return an unsaved endpoint. Without a key it takes that of `before`, at the same origin."""
    url = public_url(protocol, url)
    if not model.isprintable() or (not model and needs_model(protocol)):
        raise Invalid("model", "Name the model, as the endpoint spells it.")
    sealed = sealed_key(key)
    if not key and before and before.sealed_key:
        if origin(before.url) != origin(url):
            again = f"The address has changed, so give the key again (or type {NO_KEY})."
            raise Invalid("key", again)
        sealed = before.sealed_key
    if not sealed and (provider := provider_of(url)):
        raise Invalid("key", f"{provider.name} needs a key.")
    return Endpoint(protocol=protocol, url=url, model=model, sealed_key=sealed)


def sealed_key(pasted: str) -> str:
    key = pasted.strip().removeprefix("Bearer ")
    if not re.fullmatch("[!-~]{0,4000}", key):
        raise Invalid("key", "A key has no spaces or accents, and at most 4,000 characters.")
    return "" if key == NO_KEY else seal(key)


def check_prices(input_price: float | None, output_price: float | None) -> None:
    if (input_price is None) != (output_price is None):
        raise Invalid("output_price", "Give both prices, or neither.")


def check_cap(cap: float | None, team: Sequence[Endpoint]) -> None:
    if cap is not None and (unpriced := [each for each in team if price_of(each) is None]):
        raise Invalid("spending_cap", f"A cap needs a price. State the prices of {unpriced[0]}.")


def editable(agent: Agent) -> bool:
    """A change keeps the version as long as no admin or rating relies on the agent."""
    return agent.state in (Agent.State.DRAFT, Agent.State.REJECTED) and not agent.played


def names_in_use(owner: User) -> set[str]:
    active = Agent.objects.filter(owner=owner).exclude(state=Agent.State.RETIRED)
    return set(active.values_list("name", flat=True))


def take_turn() -> None:
    """Wait for other changes to entries, until the transaction ends.

    Names and counts are rules over all rows, so all writers lock the same one.
    """
    User.objects.select_for_update(no_key=True).order_by("id").first()


@transaction.atomic
def create(owner: User, name: str, definition: Definition, cap: float | None) -> Agent:
    name = " ".join(name.split())
    if not name or not name.isprintable():
        raise Invalid("name", "A name needs visible characters, and no others.")
    take_turn()
    # The operator's agents play on the same boards. Imported ones, with no endpoint, never do.
    rivals = Agent.objects.filter(Q(scope="") | Q(members__isnull=False))
    if names_taken([name], rivals):
        raise Invalid("name", f"The name {name} is taken{_taken_by(name, owner, rivals)}.")
    check_room(owner, name)
    return _build(Agent(owner=owner, name=name), definition, cap)


@transaction.atomic
def revise(agent: Agent, definition: Definition, cap: float | None) -> Agent:
    """Change the agent itself if it is `editable`, and otherwise make its next version."""
    take_turn()
    agent.refresh_from_db()
    assert agent.owner
    if versions_of(agent).last() != agent:
        raise Refused(f"{agent} has a newer version. Change that one.")
    check_room(agent.owner, agent.name)
    if not editable(agent):
        return _build(next_version(agent), definition, cap)
    erase_keys(agent)
    return _build(agent, definition, cap)


def erase_keys(agent: Agent) -> None:
    Endpoint.objects.filter(agents=agent).exclude(owner=None).update(sealed_key="")


def names_taken(names: Sequence[str], rivals: QuerySet[Agent]) -> list[str]:
    """Return the names that a reader could not tell from that of one of the rivals."""
    taken = set(map(_folded, rivals.values_list("name", flat=True).distinct()))
    return [name for name in names if _folded(name) in taken]


def _taken_by(name: str, owner: User, rivals: QuerySet[Agent]) -> str:
    if names_taken([name], rivals.exclude(state=Agent.State.RETIRED)):
        return ""
    if names_taken([name], rivals.filter(owner=owner)):
        return " by a retired agent of yours. To bring it back, open it under My agents"
    return " by a retired agent, whose results keep the name"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


def check_room(owner: User, name: str = "") -> None:
    if len(names_in_use(owner) - {name}) >= (most := settings.AGENTS_PER_OWNER):
        raise Refused(
            f"You have reached this site's limit of {counted(most, 'agent')}. Retire one first."
        )


def _build(agent: Agent, definition: Definition, cap: float | None) -> Agent:
    if "\\u0000" in json.dumps(definition.options):
        raise Refused("options: a NUL character cannot be stored.")
    check_cap(cap, definition.team)
    for each in definition.team:
        each.owner = agent.owner
    agent.metered = all(is_known_provider(each.url) for each in definition.team)
    agent.spending_cap, agent.verified = cap, False
    save_version(agent, definition).move_to(Agent.State.DRAFT)
    return agent
