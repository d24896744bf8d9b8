"""How numbers are written, in templates and in charts alike. None is unknown, and never 0."""

import numpy as np
from django import template

from leaderboard.ratings.certainty import WORDS, Certainty

register = template.Library()

UNKNOWN = "–"
# Okabe and Ito's colour-blind-safe hues, then two of Paul Tol's. All show on light and on dark.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#aa4499")


@register.filter
def fixed(value: float | None, spec: str) -> str:
    """Format a number, with a true minus sign."""
    return UNKNOWN if value is None else format(value, spec).replace("-", "−")


@register.filter
def amount(value: float | None) -> str:
    """Write three significant figures, or the whole number if that is longer."""
    if value is None:
        return UNKNOWN
    if abs(value) >= 100:
        return fixed(value, ",.0f")
    return np.format_float_positional(value, 3, fractional=False, trim="-").replace("-", "−")


@register.filter
def duration(seconds: float | None) -> str:
    return amount(seconds) if seconds and seconds < 0.1 else fixed(seconds, ",.2f")


@register.filter
def dollars(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"${amount(value)}" if 0 < value < 0.1 or value >= 1000 else f"${value:.2f}"


@register.filter
def per_thousand(usd: float | None) -> str:
    return dollars(None if usd is None else 1000 * usd)


@register.filter
def weight(value: float) -> str:
    """Write a weight in full, so that it reads back as the same number."""
    return repr(float(value)).removesuffix(".0")


@register.filter
def verdict(certainty: Certainty | None) -> str:
    return WORDS[certainty]


@register.filter
def colour(agent_id: int) -> str:
    return PALETTE[agent_id % len(PALETTE)]


def distinct_hues(agent_ids: list[int]) -> list[int]:
    """Numbers for `colour` that keep each agent's own colour unless an earlier one has it."""
    hues: list[int] = []
    for hue in agent_ids:
        while len(hues) < len(PALETTE) and colour(hue) in map(colour, hues):
            hue += 1
        hues.append(hue)
    return hues


def ink_on(fill: str) -> str:
    return "#fff" if fill in ("#0072b2", "#aa4499") else "#000"
