"""The Q-Score: pure functions of stored measurements and of the weights α and β.

A run's *measures* are an array of shape (tasks, 7), with the columns in `FIELDS`. Every function
also takes leading axes, so that a whole board is scored at once. H is NaN where a judge gave no
marks.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roster.errors import Refused

Floats = NDArray[np.float64]

FIELDS = ("h", "valid", "calls", "tokens", "reviews", "seconds", "usd")
H, VALID, CALLS, TOKENS, REVIEWS, SECONDS, USD = range(len(FIELDS))
COSTS = slice(CALLS, USD)
COST_NAMES = FIELDS[COSTS]
Cost = Literal["mashq", "usd"]
"""What P is made of: the MAS-HQ paper's four terms, or dollars alone."""
COST_COLUMNS: dict[Cost, slice] = {"mashq": COSTS, "usd": slice(USD, USD + 1)}
TRAITS = ("words", "copied", "unsupported", "bluffed", "dodged")
"""What else is kept of an answer: its length, its copied share, and three flags. NaN is unknown."""
OF_VALID_ANSWERS = np.array([trait not in ("bluffed", "dodged") for trait in TRAITS])
"""Which traits are averaged over valid answers alone. A dodge is never valid."""
DRAW = 1e-12
MAX_WEIGHT = 1e6


@dataclass(frozen=True, slots=True)
class Weights:
    alpha: float = 1.0
    beta: float = 0.01

    def __post_init__(self) -> None:
        for name, value in (("alpha", self.alpha), ("beta", self.beta)):
            if not 0 <= value <= MAX_WEIGHT:
                raise Refused(f"{name} must be a number from 0 to {MAX_WEIGHT:.0f}, not {value}")
        if self.alpha == self.beta == 0:
            raise Refused("alpha and beta cannot both be 0")

    def replaced(self, alpha: str | None, beta: str | None) -> "Weights":
        """These weights with whichever of the two a person has typed."""
        return Weights(_typed("alpha", alpha, self.alpha), _typed("beta", beta, self.beta))


def _typed(name: str, text: str | None, default: float) -> float:
    if text is None or not text.strip():
        return default
    try:
        return float(text.replace(",", ".")) + 0.0  # the sum turns -0 into 0
    except ValueError:
        raise Refused(f"{name} must be a number such as 0.01, not {text[:30]!r}") from None


def pack(measures: object) -> bytes:
    """The stored form: little-endian doubles, row by row. An unknown, None, becomes NaN."""
    return np.asarray(measures, dtype="<f8").tobytes()


def unpack(stored: bytes | memoryview, columns: tuple[str, ...] = FIELDS) -> Floats:
    return np.frombuffer(stored, dtype="<f8").reshape(-1, len(columns))


def known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def charged(measures: Floats, cost: Cost = "mashq") -> Floats:
    """(..., tasks, terms) costs as P counts them: a non-answer pays at least a valid one's mean."""
    costs, valid = measures[..., COST_COLUMNS[cost]], measures[..., VALID, None]
    count = np.maximum(valid.sum(axis=-2, keepdims=True), 1)
    mean = (costs * valid).sum(axis=-2, keepdims=True) / count
    return np.where(valid > 0, costs, np.maximum(costs, mean))


def shared(h: Floats) -> Floats:
    """Return (players, ..., tasks) scores as NaN on each task that any player has unmarked."""
    return np.where(np.isnan(h).any(axis=0), np.nan, h)


def marked_mean(h: Floats) -> Floats:
    """Return the mean of the known values along the last axis, or 0 where there is none."""
    return np.asarray(np.nansum(h, axis=-1) / np.maximum((~np.isnan(h)).sum(axis=-1), 1))


def forfeits(measures: Floats) -> NDArray[np.bool_]:
    """Whether under half of a run's answers are valid."""
    return np.asarray(2 * measures[..., VALID].sum(axis=-1) < measures.shape[-2])


def cost_shares(totals: Floats) -> Floats:
    """(..., players, terms) totals, each over its match's largest known one. P is a row's sum.

    Of several terms, one that some player's record lacks counts for nobody in that match.
    """
    if totals.shape[-1] > 1 and (unknown := np.isnan(totals)).any():
        totals = np.where(unknown.any(axis=-2, keepdims=True), 0, totals)
    largest = np.fmax.reduce(totals, axis=-2, keepdims=True)
    return totals / np.where(largest > 0, largest, 1)


def q_score(h: ArrayLike, p: ArrayLike, weights: Weights) -> Floats:
    return np.asarray(weights.alpha * np.asarray(h) - weights.beta * np.asarray(p))


def result(h_gap: ArrayLike, p_gap: ArrayLike, forfeit: ArrayLike, rival_forfeit: ArrayLike,
           weights: Weights) -> Floats:  # fmt: skip
    """1 for a win, ½ for a draw and 0 for a loss, given own H and P less the rival's."""
    # Only β/α may decide a winner, so the tolerance for a draw scales with the weights.
    scale = max(weights.alpha, weights.beta)
    margin = q_score(h_gap, p_gap, Weights(weights.alpha / scale, weights.beta / scale))
    played = np.sign(margin) * (np.abs(margin) > DRAW)
    conceded = np.subtract(rival_forfeit, forfeit, dtype=np.float64)
    return np.asarray(np.where(np.logical_or(forfeit, rival_forfeit), conceded, played) / 2 + 0.5)


def break_even(h_gap: float, p_gap: float) -> float | None:
    """The β/α at which a pair's winner changes, if there is one."""
    ratio = h_gap / p_gap if p_gap else math.nan
    return ratio if 0 < ratio < math.inf else None
