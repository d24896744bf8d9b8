"""Testing a connection: a worker asks the endpoint one small question."""

import asyncio
import logging
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from roster.agent_settings import AgentSettings
from roster.calls import Reply, Stalled
from roster.errors import Refused
from roster.models import Endpoint
from roster.protocols import sample_prompt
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
    try:
        reply = await _ask(endpoint, settings)
        usd = await asyncio.to_thread(tariff_of(endpoint).dollars, reply)
    except Stalled as error:
        return CheckResult(str(error), error.needs_owner)
    except TimeoutError:
        return CheckResult(f"There was no complete reply within {SECONDS} seconds.")
    except Exception:
        log.exception("A connection test failed.")
        return CheckResult("The test failed on our side. Try again.")
    return CheckResult(
        problem=reply.failure,
        answer=reply.text[:1000],
        model=reply.model,
        tokens=reply.usage.input + reply.usage.output,
        estimated=reply.estimated,
        seconds=reply.seconds,
        usd=usd,
    )


async def _ask(endpoint: Endpoint, settings: AgentSettings) -> Reply:
    from roster.protocols.client import Caller  # aiohttp, which web processes have no use for

    async with Caller(target_of(endpoint), timeout=2 * SECONDS) as caller, asyncio.timeout(SECONDS):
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
