"""Each agent's share of wins in an experiment, were the same play scored at another β/α."""

from leaderboard.charts.common import GUIDE, Figure, axis, figure, plain, shortened
from leaderboard.charts.sweep import DASHES, TICKS, ratio_of, share
from leaderboard.experiments.scored_setting import ScoredSetting
from leaderboard.ratings.leaders import GRID, at_ratio
from leaderboard.templatetags.figures import PALETTE, amount, colour


def win_shares(scored: ScoredSetting) -> Figure:
    swept = {ratio: scored.win_shares(at_ratio(ratio)) for ratio in GRID.tolist()}
    lines = [
        _line(agent, scored.names[agent], {ratio: at[agent] for ratio, at in swept.items()})
        for agent in scored.present
    ]
    now = share(ratio_of(scored.weights))
    marker = {"type": "line", "x0": now, "x1": now, "y0": 0, "y1": 1, "yref": "paper"}
    ticks = {"tickvals": [share(ratio) for ratio in TICKS.values()], "ticktext": list(TICKS)}
    return figure(
        lines,
        xaxis=axis("Price of compute, β/α", range=[-0.01, 1.01], **ticks),
        yaxis=axis("Win share", range=[-0.03, 1.03], tickformat=".0%"),
        shapes=[marker | {"line": {"color": GUIDE, "width": 2}}],
        showlegend=True,
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
    )


def _line(agent: int, name: str, wins: dict[float, float]) -> Figure:
    dash = DASHES[agent // len(PALETTE) % len(DASHES)]
    return {
        "name": plain(shortened(name)),
        "x": [share(ratio) for ratio in wins],
        "y": list(wins.values()),
        "mode": "lines",
        "line": {"color": colour(agent), "width": 2, "dash": dash},
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{plain(name)}</b><br>{won:.0%} at β/α = {amount(ratio)}"
            for ratio, won in wins.items()
        ],
    }
