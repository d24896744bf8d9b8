"""How well scores agree with human labels. Pure functions of arrays, one entry per answer.

A figure that is undefined, such as the AUROC of one class, is NaN; `measure` turns it into None.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roster.calibration import calibration_error

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Indices = NDArray[np.intp]

RESAMPLES = 500
_Z95 = 1.959964


@dataclass(frozen=True, slots=True)
class Figure:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def rankdata(values: Floats) -> Floats:
    from scipy import stats  # slow to import, and the site loads this module as it starts

    return np.asarray(stats.rankdata(values))


def auroc(scores: Floats, labels: Floats) -> float:
    """The chance that a faithful answer outscores an unfaithful one; a tie counts half."""
    good, bad = int((labels == 1).sum()), int((labels == 0).sum())
    if not good or not bad:
        return math.nan
    return float((rankdata(scores)[labels == 1].sum() - good * (good + 1) / 2) / (good * bad))


def balanced_accuracy(scores: Floats, labels: Floats, threshold: float = 0.5) -> float:
    return auroc((scores >= threshold).astype(np.float64), labels)


def pearson(first: Floats, second: Floats) -> float:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])


def system_correlation(scores: Floats, labels: Floats, systems: Indices) -> float:
    """Spearman's ρ between the systems' mean scores and mean labels; it needs three systems."""
    _, which, sizes = np.unique(systems, return_inverse=True, return_counts=True)
    if len(sizes) < 3:
        return math.nan
    return pearson(*(rankdata(np.bincount(which, values) / sizes) for values in (scores, labels)))


def resamples(documents: Sequence[str], seed: int = 0) -> list[Indices]:
    """Bootstrap draws of whole documents, since the answers on one are not independent."""
    _, which = np.unique(documents, return_inverse=True)
    members = np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])
    draws = np.random.default_rng(seed).integers(len(members), size=(RESAMPLES, len(members)))
    return [np.concatenate([members[index] for index in draw]) for draw in draws]


def figure(value: float, drawn: Sequence[float]) -> Figure | None:
    defined = [each for each in drawn if not math.isnan(each)]
    if math.isnan(value) or not defined:
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return Figure(value, float(low), float(high))


def proportion(hits: Bools, among: Bools, draws: Sequence[Indices]) -> Figure:
    """The share of `hits` among some answers, of which there must be one.

    The interval spans both Wilson's and the bootstrap's. The first alone would take answers on one
    document for independent, and the second has no width where every answer is a hit.
    """
    count, value = int(among.sum()), float(hits[among].mean())
    middle, scale = value + _Z95**2 / (2 * count), 1 + _Z95**2 / count
    reach = _Z95 * math.sqrt(value * (1 - value) / count + (_Z95 / (2 * count)) ** 2)
    drawn = [float(kept.mean()) for i in draws if (kept := hits[i][among[i]]).size]
    low, high = np.percentile(drawn, [2.5, 97.5]).tolist()
    low, high = min(low, (middle - reach) / scale), max(high, (middle + reach) / scale)
    return Figure(value, max(low, 0.0), min(high, 1.0))


def measure(
    scores: Sequence[float],
    labels: Sequence[int],
    documents: Sequence[str],
    systems: Sequence[str],
    threshold: float = 0.5,
) -> dict[str, Figure | None]:
    """Every figure for one labelled set, which must not be empty. Label 1 is faithful."""
    s, y = np.array(scores, dtype=np.float64), np.array(labels, dtype=np.float64)
    _, system = np.unique(systems, return_inverse=True)
    metrics: dict[str, Callable[[Indices], float]] = {
        "auroc": lambda i: auroc(s[i], y[i]),
        "balanced_accuracy": lambda i: balanced_accuracy(s[i], y[i], threshold),
        "calibration_error": lambda i: calibration_error(s[i], y[i]),
        "answer_correlation": lambda i: pearson(s[i], y[i]),
        "system_correlation": lambda i: system_correlation(s[i], y[i], system[i]),
    }
    draws = resamples(documents)
    return {
        name: figure(metric(np.arange(len(s))), [metric(draw) for draw in draws])
        for name, metric in metrics.items()
    }
