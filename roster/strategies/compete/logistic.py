"""Logistic models over named features. A name without a weight counts for nothing."""

import math
from collections.abc import Mapping

Features = Mapping[str, float]
BIAS = "bias"
_SUREST = 0.99


def chance(weights: Features, features: Features) -> float:
    terms = (weights.get(name, 0.0) * value for name, value in features.items())
    # fsum, so that the order of the features cannot tip a decision when a run is replayed.
    return (1 + math.tanh(math.fsum([weights.get(BIAS, 0.0), *terms]) / 2)) / 2


def log_odds(p: float) -> float:
    p = min(max(p, 1 - _SUREST), _SUREST)
    return math.log(p / (1 - p))
