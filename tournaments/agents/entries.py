"""What an owner or an admin can do to an agent. Callers decide who may; each action is logged."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction

from matches.late_prices import price_earlier_answers
from roster import keys, submissions
from roster.errors import Refused
from roster.models import Agent, Endpoint
from roster.protocols.urls import origin
from roster.submissions import Invalid
from roster.versions import Definition, versions_of
from roster.wording import dollars
from tournaments.agents import practice
from tournaments.queue import jobs, limits
from tournaments.scheduling import catch_up
from tournaments.scheduling.controls import log
from tournaments.scheduling.round_robin import pass_seats
from tournaments.site import notices

State = Agent.State
ACTIVE = (State.DRAFT, State.PENDING, State.APPROVED, State.REJECTED)
_TERMS = ("concurrency", "input_price", "output_price")


@transaction.atomic
def enter(owner: User, name: str, definition: Definition, cap: float | None = None) -> Agent:
    """Make a new agent, and begin its practice run."""
    agent = submissions.create(owner, name, definition, cap)
    practice.practise(agent)
    log(owner, f"Entered {agent}.")
    return agent


@transaction.atomic
def revise(agent: Agent, owner: User, definition: Definition, cap: float | None = None) -> Agent:
    """An approved version plays on until its successor is approved; any other gives way now.

    A change to nothing but keys, prices and limits keeps the version, and needs no practice.
    """
    submissions.take_turn()
    agent.refresh_from_db()
    settled = agent.state in ACTIVE and not submissions.editable(agent)
    if settled and definition.identity == Definition.of(agent).identity:
        _set_terms(agent, owner, definition.team, cap)
        return agent
    revised = submissions.revise(agent, definition, cap)
    retire_earlier(revised, (State.DRAFT, State.PENDING, State.REJECTED))
    practice.call_off(revised)
    practice.practise(revised)
    log(owner, f"Changed {agent}." if revised == agent else f"Entered {revised}.")
    return revised


def _set_terms(agent: Agent, owner: User, wanted: Sequence[Endpoint], cap: float | None) -> None:
    team = agent.team
    for stored, new in zip(team, wanted, strict=True):
        for name in _TERMS:
            setattr(stored, name, getattr(new, name))
        if new.sealed_key != stored.sealed_key:
            _store_key(agent, owner, stored, new.sealed_key)
    set_limits(agent, owner, cap, team)


@transaction.atomic
def practise(agent: Agent, owner: User) -> None:
    _require(agent, *ACTIVE)
    _require_funds(agent)
    practice.practise(agent)
    log(owner, f"Started a practice run of {agent}.")


@transaction.atomic
def request_approval(agent: Agent, owner: User) -> None:
    _require(agent, State.DRAFT, State.REJECTED)
    if not practice.finished_run(practice.latest(agent)):
        raise Refused("It must finish a practice run first.")
    agent.move_to(State.PENDING)
    log(owner, f"Submitted {agent} for approval.")
    notices.tell_admins(f"{agent} is waiting for approval.", notices.page_of(agent))


@transaction.atomic
def replace_key(agent: Agent, owner: User, endpoint: Endpoint, key: str) -> list[Agent]:
    """Replace the key in every living version that holds it, and return those versions."""
    _require(agent, *ACTIVE)
    if not key.strip():
        raise Invalid("key", "Give the new key.")
    return _store_key(agent, owner, endpoint, submissions.sealed_key(key))


def _store_key(agent: Agent, owner: User, endpoint: Endpoint, sealed: str) -> list[Agent]:
    changed = []
    for version in living_versions(agent):
        holders = [
            each.id
            for each in version.team
            if origin(each.url) == origin(endpoint.url)
            and keys.same(each.sealed_key, endpoint.sealed_key)
        ]
        holders = [endpoint.id] if version == agent else holders
        if Endpoint.objects.filter(id__in=holders).update(sealed_key=sealed):
            changed.append(version)
            log(owner, f"Replaced a key of {version}.")
            if not capped(version):
                jobs.wake(version.jobs.all())
    return changed


def living_versions(agent: Agent) -> list[Agent]:
    return list(versions_of(agent).filter(state__in=ACTIVE))


@transaction.atomic
def set_limits(agent: Agent, owner: User, cap: float | None, team: Sequence[Endpoint]) -> None:
    """`team` is the agent's own, with the concurrency and prices that it is to have."""
    _require(agent, *ACTIVE)
    submissions.check_cap(cap, team)
    Endpoint.objects.bulk_update(team, _TERMS)
    price_earlier_answers([Agent.objects.get(id=agent.id)])
    was_capped, agent.spending_cap = capped(agent), cap
    agent.save(update_fields=["spending_cap"])
    if was_capped and not capped(agent):
        jobs.wake(agent.jobs.all())
    limit = "no cap" if cap is None else f"a {dollars(cap)} cap"
    log(owner, f"Set the limits of {agent}, with {limit}.")


@transaction.atomic
def retry(agent: Agent, owner: User) -> None:
    _require(agent, *ACTIVE)
    _require_funds(agent)
    if not jobs.wake(agent.jobs.all()):
        raise Refused(f"{agent} is not stalled.")
    log(owner, f"Retried {agent}.")


@transaction.atomic
def approve(agent: Agent, admin: User) -> None:
    _require(agent, State.PENDING)
    agent.move_to(State.APPROVED)
    retire_earlier(agent, ACTIVE)
    log(admin, f"Approved {agent}.")
    boards = ", ".join(
        str(tournament.board)
        for tournament in catch_up.on_approval(agent)
        if not tournament.board.hidden
    )
    news = (
        f"It is catching up on {boards}." if boards else "It can be entered in the next tournament."
    )
    notices.tell_owner(agent, f"{agent} is approved", news)


@transaction.atomic
def reject(agent: Agent, admin: User, reason: str) -> None:
    _require(agent, State.PENDING)
    if not reason.strip():
        raise Invalid("reason", "Give a reason, which the owner will read.")
    agent.move_to(State.REJECTED, reason)
    log(admin, f"Rejected {agent}: {reason}")
    notices.tell_owner(agent, f"{agent} was not approved", reason)


@transaction.atomic
def verify(agent: Agent, admin: User, verified: bool) -> None:
    """Vouch for its self-reported costs, which gives it a rank, or take that back."""
    _require(agent, State.PENDING, State.APPROVED, State.RETIRED)
    if agent.metered:
        raise Refused(f"The costs of {agent} are metered, so there is nothing to verify.")
    agent.verified = verified
    agent.save(update_fields=["verified"])
    news = f"The costs of {agent} are {'' if verified else 'no longer '}verified"
    log(admin, f"{news}.")
    notices.tell_owner(agent, news, f"{news}.")


@transaction.atomic
def retire(agent: Agent, actor: User) -> None:
    """Erase the agent's keys and keep its results. The scheduler ends its unfinished runs."""
    _require(agent, *ACTIVE)
    by_owner = actor.id == agent.owner_id
    _retire(agent, "Retired by its owner." if by_owner else "Retired by an admin.")
    log(actor, f"Retired {agent}.")
    if not by_owner:
        notices.tell_owner(agent, f"{agent} was retired", "An admin retired it. Its key is erased.")


def capped(agent: Agent) -> bool:
    return agent.spending_cap is not None and limits.spent_by(agent.id) >= agent.spending_cap


def _require(agent: Agent, *states: str) -> None:
    submissions.take_turn()
    agent.refresh_from_db()
    if agent.state not in states:
        raise Refused(f"That cannot be done: {agent} is {agent.get_state_display().lower()}.")


def _require_funds(agent: Agent) -> None:
    if capped(agent):
        raise Refused("It has reached its spending cap. Raise the cap first.")


def retire_earlier(agent: Agent, states: Sequence[str]) -> None:
    for earlier in versions_of(agent).filter(version__lt=agent.version, state__in=states):
        if agent.state == State.APPROVED:
            pass_seats(earlier, agent)
        _retire(earlier, f"Replaced by version {agent.version}.")


def _retire(agent: Agent, reason: str) -> None:
    agent.move_to(State.RETIRED, reason)
    submissions.erase_keys(agent)
