"""What calls have cost. Dollars are None, never 0, where no call had a known price."""

from typing import Any

from django.db.models import F, Q, QuerySet, Sum, Value
from django.db.models.functions import Coalesce, NullIf

from tournaments.models import Spend

_SUMS = {
    "dollars": Sum("usd"),
    "call_count": Sum("calls", default=0),
    "token_count": Sum("tokens", default=0),
    "unpriced_calls": Sum("calls", filter=Q(usd=None), default=0),
    "failures": Sum("failed_attempts", default=0),
}
GROUPINGS: dict[str, dict[str, Any]] = {
    "agent": {
        "name": F("job__agent__name"),
        "agent_id": F("job__agent_id"),
        "version": F("job__agent__version"),
        "scope": F("job__agent__scope"),
    },
    "model": {"name": Coalesce(NullIf("model", Value("")), "endpoint__model")},
    "day": {"name": F("day")},
}


def total(spend: QuerySet[Spend]) -> dict[str, Any]:
    return spend.aggregate(**_SUMS)


def grouped(spend: QuerySet[Spend], by: str) -> QuerySet[Any]:
    """Days with the latest first; agents and models with the dearest first."""
    rows: QuerySet[Any] = spend.values(**GROUPINGS[by]).annotate(**_SUMS)
    if by == "day":
        return rows.order_by("-name")
    return rows.order_by(F("dollars").desc(nulls_last=True), "-token_count", *GROUPINGS[by])
