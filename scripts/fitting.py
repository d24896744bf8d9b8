"""Fits a blend's weights to labels that were given to whole answers."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from matches.detectors.weights import Weights

BIAS = -5.0
"""Fixed, since the offset can stand in for it: the labels hardly tell the two apart."""
RIDGE = 2.0
SET_BALANCE = 0.7
"""0 weighs every answer alike; 1 weighs every set alike."""

Answer = Sequence[Sequence[float]]
"""The features of each of its statements."""


def fit_features(
    answers: Sequence[Answer], labels: Sequence[int], sets: Sequence[str]
) -> np.ndarray:
    """A weight for each feature, never negative: no sign of trouble may raise a score.

    Each set has its own offset, so that features are not rewarded for telling the sets apart.
    """
    x = np.array([statement for answer in answers for statement in answer])
    owner = np.repeat(np.arange(len(answers)), [len(answer) for answer in answers])
    y = np.array(labels)
    _, group, sizes = np.unique(sets, return_inverse=True, return_counts=True)
    share = sizes[group] ** -SET_BALANCE
    share /= share.mean()
    n = x.shape[1]

    def loss(p: np.ndarray) -> float:
        weights, slope, offsets = p[:n], p[n], p[n + 1 :]
        risk = np.bincount(owner, np.logaddexp(0, x @ weights + BIAS))
        misfit = _log_loss(offsets[group] - slope * np.log(risk), y)
        return share @ misfit + RIDGE * (weights @ weights / 2 + (slope - 1) ** 2)

    start = np.concatenate([np.zeros(n), [1], np.zeros(len(sizes))])
    bounds = [(0, None)] * (n + 1) + [(None, None)] * len(sizes)
    return minimize(loss, start, bounds=bounds).x[:n]


def calibrate(
    features: dict[str, float], answers: Sequence[Answer], labels: Sequence[int]
) -> Weights:
    """Scale the risks so that a score is the chance that an answer like these is faithful."""
    unscaled = Weights(features, BIAS, offset=0, slope=1, typical=0.5)
    log_risk = np.log([sum(map(unscaled.risk, answer)) for answer in answers])
    y = np.array(labels)

    def loss(p: np.ndarray) -> float:
        return _log_loss(p[0] - p[1] * log_risk, y).sum() + RIDGE * (p[1] - 1) ** 2

    offset, slope = minimize(loss, [0, 1]).x
    typical = expit(offset - slope * log_risk).mean()
    return Weights(features, BIAS, *(round(float(value), 3) for value in (offset, slope, typical)))


def _log_loss(log_odds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, (1 - 2 * labels) * log_odds)
