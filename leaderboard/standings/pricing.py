"""When a board's dollars were priced, and what its runs would cost at today's prices."""

from collections import Counter, defaultdict
from datetime import date

from django.db.models import Max, Min
from django.utils import timezone

from leaderboard.standings.snapshot import BoardSnapshot
from matches.models import Purpose, Run
from roster.calls import Usage
from roster.models import Endpoint
from tournaments.models import Spend

Dates = tuple[date, date]


def stored_dates(snapshot: BoardSnapshot) -> Dates | None:
    """The first and last day on which a call was priced, if any was."""
    return snapshot.kept.get("priced", lambda: _stored_dates(snapshot.board_id))


def todays_dollars(snapshot: BoardSnapshot) -> dict[int, float]:
    """Dollars per task, for each agent whose usage was recorded and whose prices are all known."""
    key = ("dollars", timezone.now().date())
    return snapshot.kept.get(key, lambda: _todays_dollars(snapshot.board_id))


def _stored_dates(board_id: int) -> Dates | None:
    spend = Spend.objects.filter(
        job__tournament__board=board_id, job__tournament__purpose=Purpose.RATED
    )
    span = spend.exclude(usd=None).aggregate(first=Min("day"), last=Max("day"))
    return (span["first"], span["last"]) if span["first"] else None


def _todays_dollars(board_id: int) -> dict[int, float]:
    from roster.targets import price_of  # slow to import, and needed only here

    runs = Run.objects.filter(round__board=board_id, rated=True, state=Run.State.DONE)
    tasks: Counter[int] = Counter()
    tokens: dict[int, dict[int, list[int]]] = defaultdict(dict)
    for agent_id, answered, usage in runs.values_list("agent", "answered", "usage").iterator():
        tasks[agent_id] += answered
        for endpoint_id, counts in usage.items():
            total = tokens[agent_id].setdefault(int(endpoint_id), [0] * len(counts))
            total[:] = map(sum, zip(total, counts, strict=True))
    endpoints = Endpoint.objects.in_bulk({id_ for used in tokens.values() for id_ in used})
    prices = {id_: price for id_, each in endpoints.items() if (price := price_of(each))}
    return {
        agent_id: sum(prices[id_].dollars(Usage(*n)) for id_, n in used.items()) / tasks[agent_id]
        for agent_id, used in tokens.items()
        if used.keys() <= prices.keys()
    }
