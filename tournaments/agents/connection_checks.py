"""Testing a connection: a worker asks the endpoint one small question."""

import asyncio
import logging
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from roster.agent_settings import AgentSettings
from roster.calls import Reply, Stalled
from roster.errors import Refused
from roster.models import Endpoint
from roster.protocols import retries, sample_prompt
from roster.targets import target_of, tariff_of
from tournaments.models import Check

log = logging.getLogger(__name__)
QUESTION = "In one sentence, what does a lighthouse do?"
SECONDS = 40
EXPIRY = timedelta(minutes=2)
KEPT = timedelta(hours=1)
MOST_KEPT = 30
_FIELDS = ("protocol", "url", "model", "sealed_key", "input_price", "output_price")


@dataclass(frozen=True, slots=True)
class CheckResult:
    problem: str = ""
    """This is empty if the endpoint answered."""
    needs_owner: bool = False
    """The key, the credit or the address was refused."""
    called: str = ""
    """The URL and the model, as the site read them from the form."""
    answer: str = ""
    model: str = ""
    tokens: int = 0
    estimated: bool = False
    seconds: float = 0.0
    usd: float | None = None


def request(owner: User, endpoint: Endpoint, settings: dict[str, Any]) -> Check:
    """`endpoint` need not be saved. It is tested as a stranger's, whoever the owner is."""
    if Check.objects.filter(owner=owner, created__gt=timezone.now() - KEPT).count() >= MOST_KEPT:
        raise Refused(f"You can test {MOST_KEPT} connections an hour. Try again later.")
    fields = {name: getattr(endpoint, name) for name in _FIELDS}
    return Check.objects.create(owner=owner, endpoint=fields | {"settings": settings})


def claim() -> list[Check]:
    waiting = Check.objects.filter(state=Check.State.WAITING)
    return [c for c in waiting[:20] if waiting.filter(id=c.id).update(state=Check.State.RUNNING)]


async def examine(check: Check) -> CheckResult:
    settings = AgentSettings(**check.endpoint.pop("settings", {}))
    endpoint = Endpoint(owner_id=check.owner_id, **check.endpoint)
    called = f"{endpoint.model} at {endpoint.url}" if endpoint.model else endpoint.url
    return replace(await _try(endpoint, settings), called=called)


async def _try(endpoint: Endpoint, settings: AgentSettings) -> CheckResult:
    try:
        reply = await _ask(endpoint, settings)
        usd = await asyncio.to_thread(tariff_of(endpoint).dollars, reply)
    except Stalled as error:
        return CheckResult(str(error), error.needs_owner)
    except TimeoutError:
        return CheckResult(
            f"There was no complete reply within {SECONDS} seconds. "
            "Check the URL's host and port, and that the model is loaded."
        )
    except Exception:
        log.exception("A connection test failed.")
        return CheckResult("The test failed on our side. Try again.")
    return CheckResult(
        problem=reply.failure,
        answer=reply.text[:1000],
        model=reply.model,
        tokens=reply.usage.total,
        estimated=reply.estimated,
        seconds=reply.seconds,
        usd=usd,
    )


async def _ask(endpoint: Endpoint, settings: AgentSettings) -> Reply:
    from roster.protocols.client import Caller  # aiohttp, which web processes have no use for

    # A tournament's patience would outlast the test, and every fault would read as silence.
    caller = Caller(target_of(endpoint), timeout=2 * SECONDS, policy=retries.BRIEF)
    async with caller, asyncio.timeout(SECONDS):
        return await caller.ask(settings.applied_to(sample_prompt(endpoint.protocol, QUESTION)))


def finish(check: Check, finding: CheckResult) -> None:
    _finish(Check.objects.filter(id=check.id), finding)


def expire(now: datetime) -> None:
    old = Check.objects.filter(created__lt=now - EXPIRY)
    if old.exists():
        _finish(
            old.exclude(state=Check.State.DONE), CheckResult("No worker finished it. Try again.")
        )
        old.filter(created__lt=now - KEPT).delete()


def _finish(checks: QuerySet[Check], finding: CheckResult) -> None:
    checks.update(state=Check.State.DONE, endpoint={}, finding=asdict(finding))
