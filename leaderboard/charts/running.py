"""The running Q-Scores of a match."""

import math
from collections.abc import Mapping, Sequence

from leaderboard.charts.common import GUIDE, Figure, axis, figure, line, padded, plain, shortened
from leaderboard.templatetags.figures import fixed
from matches.scoring import Floats

DASHES = ("solid", "dash", "dot")


def running_q(
    sides: Sequence[tuple[str, str]], q: Mapping[int, Floats], links: Mapping[int, str], now: int
) -> Figure:
    """`sides` holds each run's name and colour, and `q` their scores by step, in order."""
    traces = []
    for side, (name, hue) in enumerate(sides):
        points = {step: float(row[side]) for step, row in q.items() if not math.isnan(row[side])}
        repeats = sum(hue == other for _, other in sides[:side])
        style = {"color": hue, "shape": "hv", "dash": DASHES[repeats % len(DASHES)]}
        past = [step for step in points if step <= now]
        label = plain(shortened(name))
        whole = line(list(points), list(points.values()), **style) | {
            "opacity": 0.45,
            "hoverinfo": "text",
            "hovertext": [f"{label}<br>Step {s}: Q {fixed(y, 'z.4f')}" for s, y in points.items()],
            "customdata": [links[step] for step in points],
        }
        so_far = line(past, [points[step] for step in past], width=2.5, **style) | {
            "mode": "lines+markers",
            "marker": {"color": hue, "size": [9 * (step == now) for step in past], "opacity": 1},
        }
        traces += [whole, so_far]
    return figure(
        traces,
        xaxis=axis("Step", range=padded(1, max(q), 0.02, 0.5), tickformat=",d", showgrid=False),
        yaxis=axis("Running Q"),
        shapes=[_cursor(now)],
    )


def _cursor(step: int) -> Figure:
    ends = {"x0": step, "x1": step, "y0": 0, "y1": 1, "yref": "paper"}
    return {"type": "line", **ends, "layer": "below", "line": {"color": GUIDE, "width": 1}}
