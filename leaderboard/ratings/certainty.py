"""How much a lead can be trusted, given the draw of tasks and the detector's own error."""

from typing import Literal

Certainty = Literal["chance", "within-error", "by-detector", "sure"]
WORDS: dict[Certainty | None, str] = {
    None: "Too few tasks",
    "chance": "Could be chance",
    "within-error": "Within the detector's error",
    "by-detector": "Beyond chance, by this detector",
    "sure": "Beyond chance",
}


def certainty(beyond_draw: bool, gap: float, error: float | None) -> Certainty:
    """`error` is the detector's error between systems on the scale of `gap`, if it is known."""
    if not beyond_draw:
        return "chance"
    if error is None:
        return "by-detector"
    return "sure" if gap > error or not error else "within-error"


def error_in_q(error: float | None, alpha: float) -> float | None:
    """Scale an error in H to one in Q. At α = 0 the detector has no part in Q."""
    return None if error is None and alpha else alpha * (error or 0)
