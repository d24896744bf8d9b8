"""One agent's OpenSkill rating over time."""

from collections.abc import Sequence

from leaderboard.analysis.history import SkillPoint
from leaderboard.charts.common import Figure, axis, figure, plain, shortened
from leaderboard.templatetags.figures import colour

MOST_TICKS = 4


def skill_history(labels: Sequence[str], points: Sequence[SkillPoint], agent_id: int) -> Figure:
    hue = colour(agent_id)
    steps = [point.step for point in points]
    ticks = steps[:: -(-len(steps) // MOST_TICKS)]
    trace = {
        "mode": "lines+markers",
        "x": steps,
        "y": [point.mu for point in points],
        "line": {"color": hue},
        "marker": {"size": 8},
        "error_y": {"array": [point.sigma for point in points], "color": hue, "thickness": 1},
        "hoverinfo": "text",
        "hovertext": [f"{plain(labels[p.step])}<br>μ {p.mu:.1f} ± {p.sigma:.1f}" for p in points],
    }
    names = [plain(shortened(labels[step])) for step in ticks]
    span = [steps[0] - 0.5, steps[-1] + 0.5]
    return figure(
        [trace],
        xaxis=axis("", tickvals=ticks, ticktext=names, range=span, automargin=True),
        yaxis=axis("μ ± σ"),
    )
