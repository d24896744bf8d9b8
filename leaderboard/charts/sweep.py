"""Ratings and ranks against β/α, on a logarithmic scale with a stop for 0 at its left end."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from leaderboard.analysis.sensitivity import Sensitivity
from leaderboard.charts.common import GUIDE, Figure, axis, figure, plain, shortened
from leaderboard.ratings.leaders import GRID, Lead
from leaderboard.standings.table import Row
from leaderboard.templatetags.figures import amount, colour
from matches.scoring import Weights

TICKS = {"0": 0, "0.001": 0.001, "0.01": 0.01, "0.1": 0.1, "1": 1, "10": 10}
LEFT, RIGHT = math.log10(GRID[1]) - 0.25, math.log10(GRID[-1])
MOST_LINES = 8
# Tells apart the agents that share a colour.
DASHES = ("solid", "dash", "dot", "dashdot")


def ratio_of(weights: Weights) -> float:
    return weights.beta / weights.alpha if weights.alpha else math.inf


def share(ratio: float) -> float:
    """How far along the scale a ratio lies, from 0 to 1."""
    return min(max((math.log10(ratio) - LEFT) / (RIGHT - LEFT), 0), 1) if ratio else 0


def worth_drawing(rows: Sequence[Row], leads: Sequence[Lead]) -> list[Row]:
    """The first of `rows`, then those that lead over the widest ranges, then the next best."""
    reign: defaultdict[int, float] = defaultdict(float)
    for lead in leads:
        for agent_id in lead.agent_ids:
            reign[agent_id] += share(lead.high) - share(lead.low)
    return [*rows[:1], *sorted(rows[1:], key=lambda row: -reign[row.agent_id])][:MOST_LINES]


def elo_sweep(swept: Sensitivity, rows: Sequence[Row], weights: Weights) -> Figure:
    return _sweep(swept.ratios, swept.elo, rows, weights, "Elo", axis("Elo"))


def rank_sweep(swept: Sensitivity, rows: Sequence[Row], weights: Weights) -> Figure:
    worst = max((max(swept.rank.get(row.agent_id, [1])) for row in rows), default=1)
    # The top places matter most, so a long field is squeezed towards the bottom.
    if worst > 12:
        ticks = [1, 2, 3, 5, 10, 20, 50, 100, 200, 500]
        scale = axis("Rank", type="log", range=[math.log10(worst) + 0.05, -0.05], tickvals=ticks)
    else:
        scale = axis("Rank", range=[worst + 0.3, 0.7], dtick=1)
    return _sweep(swept.ratios, swept.rank, rows, weights, "Rank", scale)


def _sweep(
    ratios: list[float],
    values: Mapping[int, Sequence[float]],
    rows: Sequence[Row],
    weights: Weights,
    name: str,
    yaxis: Figure,
) -> Figure:
    x, written, used = [share(r) for r in ratios], [amount(r) for r in ratios], Counter[str]()
    data = []
    for row in sorted(rows, key=lambda row: row.agent_id):
        hue = colour(row.agent_id)
        style = {"color": hue, "width": 2, "dash": DASHES[used[hue] % len(DASHES)]}
        used[hue] += 1
        if y := values.get(row.agent_id):
            tips = [
                f"<b>{plain(row.agent)}</b><br>{name} {value:.0f} at β/α = {ratio}"
                for value, ratio in zip(y, written, strict=True)
            ]
            trace = {"name": plain(shortened(row.agent)), "x": x, "y": y, "line": style}
            data.append(trace | {"mode": "lines", "hoverinfo": "text", "hovertext": tips})
    now = share(ratio_of(weights))
    marker = {"type": "line", "x0": now, "x1": now, "y0": 0, "y1": 1, "yref": "paper"}
    ticks = {"tickvals": [share(ratio) for ratio in TICKS.values()], "ticktext": list(TICKS)}
    return figure(
        data,
        xaxis=axis("Price of compute, β/α", range=[-0.01, 1.01], **ticks),
        yaxis=yaxis,
        shapes=[marker | {"line": {"color": GUIDE, "width": 2}}],
        showlegend=True,
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
    )
