"""What all figures share. A figure is Plotly's JSON, plus `labels` for `charts.js` to place."""

import html
from typing import Any

Figure = dict[str, Any]

# Translucent grey suits both themes, so a figure needs no colours from the page.
GRID = "rgba(128,138,155,.16)"
GUIDE = "rgba(128,138,155,.6)"
LABEL_LENGTH = 32


def plain(text: str) -> str:
    """Plotly reads tags in its labels; a name must stay text."""
    return html.escape(text, quote=False)


def shortened(name: str) -> str:
    """Cut a long name in the middle, because names of one family tend to differ at the end."""
    return name if len(name) <= LABEL_LENGTH else f"{name[:19]}…{name[20 - LABEL_LENGTH :]}"


def label(name: str, x: float, y: float) -> Figure:
    """A name to put beside a point, if there is room. Earlier labels are placed first."""
    return {"text": plain(shortened(name)), "x": x, "y": y}


def axis(title: str, **more: Any) -> Figure:
    return {
        "title": {"text": title, "standoff": 8},
        "gridcolor": GRID,
        "linecolor": GUIDE,
        "zeroline": False,
        "ticklabelstandoff": 4,
        **more,
    }


def line(x: list[Any], y: list[Any], **style: Any) -> Figure:
    return {"x": x, "y": y, "mode": "lines", "hoverinfo": "skip", "line": style}


def figure(data: list[Figure], labels: list[Figure] | None = None, **layout: Any) -> Figure:
    shared = {
        "margin": {"l": 56, "r": 12, "t": 8, "b": 50},
        "showlegend": False,
        "hovermode": "closest",
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
    }
    return {"data": data, "labels": labels or [], "layout": shared | layout}


def padded(low: float, high: float, share: float, least: float) -> list[float]:
    margin = max(share * (high - low), least)
    return [low - margin, high + margin]
