"""The differences between two agents, task by task."""

import numpy as np

from leaderboard.analysis.compare import TaskGaps
from leaderboard.charts.common import GUIDE, Figure, axis, figure
from leaderboard.templatetags.figures import PALETTE

MOST_BARS = 150
AHEAD, BEHIND = PALETTE[:2]


def task_gaps(tasks: TaskGaps) -> Figure:
    """A bar for each task, largest lead first; with many tasks, for evenly spaced ones."""
    count = len(tasks.q)
    places = np.linspace(0, count - 1, min(count, MOST_BARS))
    shown = np.argsort(-tasks.q, kind="stable")[places.round().astype(int)]
    q, h = tasks.q[shown].tolist(), tasks.h[shown].tolist()
    bars = {
        "type": "bar",
        "x": (places + 1).tolist(),
        "y": q,
        "marker": {"color": [AHEAD if gap > 0 else BEHIND for gap in q], "line": {"width": 0}},
        "hoverinfo": "text",
        "hovertext": [f"Q {a:+.3f}<br>H {b:+.3f}" for a, b in zip(q, h, strict=True)],
    }
    return figure(
        [bars],
        xaxis=axis("Tasks, in order of difference", showgrid=False, tickformat=",d"),
        yaxis=axis("Difference in Q", zeroline=True, zerolinecolor=GUIDE),
    )
