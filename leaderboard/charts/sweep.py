"""Charts against β/α, on a logarithmic scale with a stop for 0 at its left end."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from leaderboard.analysis.sensitivity import Sensitivity
from leaderboard.charts.common import GUIDE, Figure, axis, figure, plain, shortened
from leaderboard.experiments.scored_setting import ScoredSetting
from leaderboard.ratings.leaders import GRID, Lead, at_ratio
from leaderboard.standings.table import Row
from leaderboard.templatetags.figures import amount, colour
from matches.scoring import Weights

TICKS = {"0": 0, "0.001": 0.001, "0.01": 0.01, "0.1": 0.1, "1": 1, "10": 10}
LEFT, RIGHT = math.log10(GRID[1]) - 0.25, math.log10(GRID[-1])
MOST_LINES = 8
# Tells apart the agents that share a colour.
DASHES = ("solid", "dash", "dot", "dashdot")

Curve = tuple[int, str, Sequence[float]]  # an agent's id and name, and its value at each of `GRID`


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
    return _against_ratio(_curves(swept.elo, rows), "Elo {:.0f}", weights, axis("Elo"))


def rank_sweep(swept: Sensitivity, rows: Sequence[Row], weights: Weights) -> Figure:
    worst = max((max(swept.rank.get(row.agent_id, [1])) for row in rows), default=1)
    # The top places matter most, so a long field is squeezed towards the bottom.
    if worst > 12:
        ticks = [1, 2, 3, 5, 10, 20, 50, 100, 200, 500]
        scale = axis("Rank", type="log", range=[math.log10(worst) + 0.05, -0.05], tickvals=ticks)
    else:
        scale = axis("Rank", range=[worst + 0.3, 0.7], dtick=1)
    return _against_ratio(_curves(swept.rank, rows), "Rank {:.0f}", weights, scale)


def win_shares(scored: ScoredSetting) -> Figure:
    """Each agent's share of wins in an experiment, were the same play scored at another β/α."""
    swept = [scored.win_shares(at_ratio(ratio)) for ratio in GRID.tolist()]
    curves = [(n, scored.names[n], [at[n] for at in swept]) for n in scored.present]
    scale = axis("Win share", range=[-0.03, 1.03], tickformat=".0%")
    return _against_ratio(curves, "{:.0%}", scored.weights, scale)


def _curves(values: Mapping[int, Sequence[float]], rows: Sequence[Row]) -> list[Curve]:
    return sorted((r.agent_id, r.agent, values[r.agent_id]) for r in rows if r.agent_id in values)


def _against_ratio(curves: Sequence[Curve], tip: str, weights: Weights, yaxis: Figure) -> Figure:
    x, written, used = [share(r) for r in GRID], [amount(r) for r in GRID], Counter[str]()
    data = []
    for agent_id, name, y in curves:
        hue = colour(agent_id)
        style = {"color": hue, "width": 2, "dash": DASHES[used[hue] % len(DASHES)]}
        used[hue] += 1
        tips = [
            f"<b>{plain(name)}</b><br>{tip.format(value)} at β/α = {ratio}"
            for value, ratio in zip(y, written, strict=True)
        ]
        trace = {"name": plain(shortened(name)), "x": x, "y": y, "line": style}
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
