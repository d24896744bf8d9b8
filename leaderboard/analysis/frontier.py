"""The agents that no other beats on both factuality and cost."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from leaderboard.standings.table import Row


@dataclass(frozen=True, slots=True)
class Axis:
    """A cost that factuality can be set against. `field` names a field of `Row`."""

    field: str
    name: str
    title: str
    factor: float = 1

    def of(self, row: Row) -> float:
        return float(self.factor * getattr(row, self.field))


AXES = {
    "p": Axis("mean_p", "P", "Mean cost penalty P"),
    "tokens": Axis("tokens", "Tokens", "Tokens per task"),
    "seconds": Axis("seconds", "Seconds", "Seconds per task"),
    "calls": Axis("calls", "Calls", "Calls per task"),
    "usd": Axis("usd", "Dollars", "Dollars per 1,000 tasks", 1000),
}


@dataclass(frozen=True, slots=True)
class Tradeoff:
    axis: Axis
    rows: list[Row]  # the agents whose cost is known, best first
    frontier: list[Row]  # of the ranked agents, cheapest first
    unknown: int  # how many agents are left out

    @property
    def all_free(self) -> bool:
        """Whether the cost is 0 for all, as P is where no cost was recorded."""
        return not any(map(self.axis.of, self.rows))


def default_axis(rows: Sequence[Row]) -> str:
    """Dollars where most agents have a price and they are not all free, and otherwise P."""
    prices = [row.usd for row in rows if row.usd is not None]
    return "usd" if 2 * len(prices) > len(rows) and any(prices) else "p"


def tradeoff(rows: Sequence[Row], axis: Axis) -> Tradeoff:
    known = [r for r in rows if r.mean_h is not None and getattr(r, axis.field) is not None]
    if axis.field == "mean_p" and any(row.mean_p for row in known):
        # Where nothing of its costs was recorded, an agent's P is 0, but it is not free.
        known = [r for r in known if r.mean_p or (r.calls, r.tokens, r.seconds) != (None,) * 3]
    best = frontier([row for row in known if row.rank], axis.field)
    return Tradeoff(axis, known, best, len(rows) - len(known))


def frontier(rows: Iterable[Row], cost: str = "mean_p") -> list[Row]:
    """The frontier's rows, cheapest first. `cost` names a field of `Row`.

    An agent with an unknown cost is left out, and so is one that is cheap because it fails.
    """
    points = [
        (price, -row.mean_h, row)
        for row in rows
        if (price := getattr(row, cost)) is not None and row.mean_h and answers_enough(row)
    ]
    best: list[tuple[float, float, Row]] = []
    for point in sorted(points, key=lambda point: point[:2]):
        if not best or point[1] < best[-1][1] or point[:2] == best[-1][:2]:
            best.append(point)
    return [row for *_, row in best]


def answers_enough(row: Row) -> bool:
    """Whether at least half of its answers are valid, as a run's must be to avoid a forfeit."""
    return row.answer_rate is not None and row.answer_rate >= 0.5
