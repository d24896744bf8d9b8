"""Logistic models over named features. A name without a weight counts for nothing."""

import math
from collections.abc import Mapping, Sequence

Features = Mapping[str, float]
BIAS = "bias"
BINS = 10
_SUREST = 0.99


def chance(weights: Features, features: Features) -> float:
    terms = (weights.get(name, 0.0) * value for name, value in features.items())
    # fsum, so that the order of the features cannot tip a decision when a run is replayed.
    return (1 + math.tanh(math.fsum([weights.get(BIAS, 0.0), *terms]) / 2)) / 2


def log_odds(p: float) -> float:
    p = min(max(p, 1 - _SUREST), _SUREST)
    return math.log(p / (1 - p))


def calibration_error(predicted: Sequence[float], actual: Sequence[float]) -> float:
    """ECE: the gap between mean prediction and mean outcome in ten bins, weighted by their size."""
    gaps = [0.0] * BINS
    for p, outcome in zip(predicted, actual, strict=True):
        gaps[min(int(p * BINS), BINS - 1)] += p - outcome
    return sum(map(abs, gaps)) / len(predicted)
