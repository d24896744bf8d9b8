"""Adds saved replies to the day's spend."""

from collections import defaultdict
from collections.abc import Iterable

from django.db import connection
from django.utils import timezone

from matches.bulk import as_json
from matches.referee.steps import Called
from tournaments.models import Spend
from tournaments.worker.connections import EndpointConfig

_SUMMED = ("calls", "tokens", "failed_attempts", "non_answers")
_COLUMNS = (
    "job_id",
    "endpoint_id",
    "day",
    "model",
    "judge",
    "price",
    "usd",
    *_SUMMED,
    "last_error",
)
_UPSERT = f"""
    INSERT INTO {Spend._meta.db_table} AS old ({", ".join(_COLUMNS)})
    VALUES ({", ".join(["%s"] * len(_COLUMNS))})
    ON CONFLICT (job_id, endpoint_id, day, model) DO UPDATE SET
        {", ".join(f"{name} = old.{name} + excluded.{name}" for name in _SUMMED)},
        usd = coalesce(old.usd + excluded.usd, old.usd, excluded.usd),
        price = coalesce(excluded.price, old.price),
        last_error = coalesce(nullif(excluded.last_error, ''), old.last_error)
"""


def add(calls: Iterable[tuple[int, EndpointConfig, Called]], *, judge: bool = False) -> None:
    """Add calls, each given as (job id, endpoint, step)."""
    groups: dict[tuple[int, int, str], list[Called]] = defaultdict(list)
    tariffs = {}
    for job_id, config, step in calls:
        groups[job_id, config.endpoint_id, step.reply.model[:200]].append(step)
        tariffs[config.endpoint_id] = config.tariff
    if not groups:
        return
    prices = {id_: as_json(price) for id_, tariff in tariffs.items() if (price := tariff.now())}
    day = timezone.now().date().isoformat()
    rows = []
    for (job_id, endpoint_id, model), steps in groups.items():
        rows.append(
            (job_id, endpoint_id, day, model, judge, prices.get(endpoint_id), *_totals(steps))
        )
    with connection.cursor() as cursor:
        cursor.executemany(_UPSERT, rows)


def _totals(steps: list[Called]) -> tuple[float | None, int, int, int, int, str]:
    replies = [step.reply for step in steps]
    priced = [step.usd for step in steps if step.usd is not None]
    errors = [text for r in replies for text in (*r.warnings, *r.errors, r.failure) if text]
    return (
        sum(priced) if priced else None,
        sum(reply.calls for reply in replies),
        sum(reply.usage.total for reply in replies),
        sum(len(reply.errors) for reply in replies),
        sum(bool(reply.failure) for reply in replies),
        errors[-1] if errors else "",
    )
