"""Factuality against one cost, with the frontier and the current ranks."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.analysis.frontier import Axis, Tradeoff
from leaderboard.charts.common import GUIDE, Figure, axis, figure, label, line, padded, plain
from leaderboard.standings.table import Row
from leaderboard.templatetags.figures import amount, colour, ink_on
from matches.scoring import Weights, q_score

# On a crowded chart only the leaders, and landmarks along the frontier, carry their rank.
CROWD, LEADERS, LANDMARKS = 20, 5, 12
EQUAL_Q_LINES = 5
# Costs that span more than this factor get a logarithmic axis.
WIDE = 20


@dataclass(frozen=True, kw_only=True)
class _ByPlace(Axis):
    """It stands in for a cost that is 0 for every agent."""

    places: Mapping[int, int]

    def of(self, row: Row) -> float:
        return self.places[row.agent_id]


def cost_quality(shown: Tradeoff, weights: Weights, link: Callable[[int], str]) -> Figure | None:
    rows, frontier, cost = shown.rows, shown.frontier, shown.axis
    if not rows:
        return None
    if shown.all_free:  # so the marks would hide each other
        places = {row.agent_id: place for place, row in enumerate(rows, 1)}
        frontier, cost = [], _ByPlace("", "", "Place in the table", places=places)
    x = [cost.of(row) for row in rows]
    log = cost.field != "mean_p" and not shown.all_free and min(x) > 0 and max(x) > WIDE * min(x)
    position = math.log10 if log else float
    x_range = padded(position(min(x)), position(max(x)), 0.08, 0.03 * (log or max(x) or 1))
    y_range = _h_range(rows)
    landmarks = {row.agent_id for row in frontier[:: len(frontier) // LANDMARKS + 1]}
    notable = [
        row
        for place, row in enumerate(rows)
        if len(rows) <= CROWD or place < LEADERS or row.agent_id in landmarks
    ]
    numbered = {row.agent_id for row in notable}
    data = [
        _equal_q(weights, x_range, y_range) if cost.field == "mean_p" else line([], []),
        _strategy_curves(rows, cost, faint=len(rows) > CROWD),
        line([cost.of(r) for r in frontier], [_h(r) for r in frontier], color=GUIDE, width=2.5),
        _points([row for row in rows if row.agent_id not in numbered], cost, link, size=7)
        | {"opacity": 0.55},
        # A trace each and the best last, so that a mark hides the number of any beneath it.
        *(_points([row], cost, link, size=20) | _rank_mark(row) for row in reversed(notable)),
    ]
    scale: Figure = (
        {"type": "log", "tickformat": ",~r", "dtick": _log_ticks(x_range)} if log else {}
    )
    if shown.all_free:
        scale = {"showticklabels": False, "showgrid": False}
    return figure(
        data,
        [label(row.agent, position(cost.of(row)), _h(row)) for row in notable],
        xaxis=axis(cost.title + " (log scale)" * log, range=x_range, **scale),
        yaxis=axis("Factuality H", range=y_range),
    )


def _h(row: Row) -> float:
    return row.mean_h or 0.0


def _h_range(rows: Sequence[Row]) -> list[float]:
    ends = [end for row in rows for end in (row.h_low, row.mean_h, row.h_high) if end is not None]
    # A narrow range at either end of the scale would get ticks beyond it.
    low, high = min(ends), max(ends)
    if low < 0.01 or high > 0.99:
        low, high = min(low, 0.8), max(high, 0.2)
    return padded(low, high, 0.06, 0.01)


def _log_ticks(span: list[float]) -> str | int:
    return "D2" if span[1] - span[0] < 2.5 else 1


def _points(rows: Sequence[Row], cost: Axis, link: Callable[[int], str], size: int) -> Figure:
    return {
        "mode": "markers",
        "x": [cost.of(row) for row in rows],
        "y": [_h(row) for row in rows],
        "error_y": {
            "array": [None if r.h_high is None else r.h_high - _h(r) for r in rows],
            "arrayminus": [None if r.h_low is None else _h(r) - r.h_low for r in rows],
            "color": GUIDE,
            "thickness": size / 20,
            "width": 0,
        },
        "marker": {
            "size": size,
            "color": [colour(row.agent_id) for row in rows],
            "symbol": ["circle" if row.rank else "circle-open" for row in rows],
        },
        "hoverinfo": "text",
        "hovertext": [_tooltip(row, cost) for row in rows],
        "customdata": [link(row.agent_id) for row in rows],
    }


def _rank_mark(row: Row) -> Figure:
    return {
        "mode": "markers+text",
        "text": [str(row.rank or "")],
        "textfont": {"size": 10, "weight": 700, "color": ink_on(colour(row.agent_id))},
    }


def _tooltip(row: Row, cost: Axis) -> str:
    place = f"Rank {row.rank}" if row.rank else "Not ranked"
    caveat = "" if row.metered else " (self-reported)"
    return (
        f"<b>{plain(row.agent)}</b><br>{place}<br>H {_h(row):.3f}<br>"
        f"{cost.title}: {amount(cost.of(row))}{caveat}"
    )


def _strategy_curves(rows: Sequence[Row], cost: Axis, faint: bool) -> Figure:
    by_model = defaultdict(list)
    for row in rows:
        if row.model:
            by_model[row.model].append((cost.of(row), _h(row)))
    curves = [sorted(points) for points in by_model.values() if len(points) > 1]
    return _joined(curves, color=GUIDE, width=1, dash="5px,4px") | {"opacity": 0.3 if faint else 1}


def _equal_q(weights: Weights, ps: list[float], hs: list[float]) -> Figure:
    """Lines across the whole plot, along each of which α·H − β·P stays the same."""
    worst, best = q_score(hs, ps[::-1], weights)
    levels = np.linspace(worst, best, EQUAL_Q_LINES + 2)[1:-1].tolist()
    alpha, beta = weights.alpha, weights.beta
    # Solved for whichever coordinate keeps the ends near the plot, so that α = 0 works too.
    if alpha * (hs[1] - hs[0]) >= beta * (ps[1] - ps[0]) and alpha:
        lines = [[(p, (q + beta * p) / alpha) for p in ps] for q in levels]
    else:
        lines = [[((alpha * h - q) / beta, h) for h in hs] for q in levels]
    return _joined(lines, color="rgba(70,130,235,.6)", width=1, dash="dot") | {"name": "Equal Q"}


def _joined(paths: Sequence[Sequence[tuple[float, float]]], **style: object) -> Figure:
    """Many lines as one trace, with a gap after each."""
    points = [point for path in paths for point in (*path, (None, None))]
    return line([x for x, _ in points], [y for _, y in points], **style)
