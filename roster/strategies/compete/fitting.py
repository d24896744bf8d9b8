"""Fitting a logistic model to a few examples, and measuring it on those that it did not see."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from roster.strategies.compete.analyser import CUE
from roster.strategies.compete.fitted import BIAS, Features, chance

PRIOR_PULL = 0.25
"""The precision of the Gaussian prior on each weight: a standard deviation of 2."""
FOLDS = 5
MOST_CUES = 20


@dataclass(frozen=True, slots=True)
class Example:
    task: int
    features: Features
    target: float
    """The value to predict, from 0 to 1."""


def fit(examples: Sequence[Example], prior: Features) -> dict[str, float]:
    """Return the most probable weights, under a Gaussian prior centred on `prior`."""
    if not examples:
        return dict(prior)
    dense = {name for each in examples for name in each.features if not name.startswith(CUE)}
    names = sorted({BIAS, *prior, *dense, *_telling_cues(examples)})
    x = np.array([[each.features.get(n, n == BIAS) for n in names] for each in examples], float)
    y = np.array([each.target for each in examples])
    centre = np.array([prior.get(name, 0.0) for name in names])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        z, gap = x @ weights, weights - centre
        value = (np.logaddexp(0, z) - y * z).sum() + PRIOR_PULL * gap @ gap / 2
        return value, x.T @ (expit(z) - y) + PRIOR_PULL * gap

    best = minimize(loss, centre, jac=True, method="L-BFGS-B").x
    return {name: round(float(weight), 4) for name, weight in zip(names, best, strict=True)}


def held_out(examples: Sequence[Example], prior: Features) -> list[float]:
    """Predict each example with a model that saw nothing of its task."""
    folds = {each.task % FOLDS for each in examples}
    models = {f: fit([each for each in examples if each.task % FOLDS != f], prior) for f in folds}
    return [chance(models[each.task % FOLDS], each.features) for each in examples]


def _telling_cues(examples: Sequence[Example]) -> list[str]:
    """Find the words that go with the target more closely than the best would by chance."""
    y = np.array([each.target for each in examples])
    rows = defaultdict(list)
    for row, each in enumerate(examples):
        for name in each.features:
            if name.startswith(CUE):
                rows[name].append(row)
    rows_of = {name: found for name, found in rows.items() if 2 < len(found) < len(y) - 2}
    if not rows_of or not y.std():
        return []
    y = (y - y.mean()) / y.std()
    z = {n: abs(y[r].sum()) / math.sqrt(len(r) * (1 - len(r) / len(y))) for n, r in rows_of.items()}
    least = math.sqrt(2 * math.log(20 * len(z)))
    return sorted((n for n in z if z[n] > least), key=lambda n: (-z[n], n))[:MOST_CUES]
