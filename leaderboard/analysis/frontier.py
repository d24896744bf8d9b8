"""The agents that no other beats on both factuality and cost."""

from collections.abc import Iterable

from leaderboard.standings.table import Row


def frontier(rows: Iterable[Row], cost: str = "mean_p") -> list[Row]:
    """Cheapest first, where `cost` names a field of `Row`. Exact equals are all on it.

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
