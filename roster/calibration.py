"""How well predicted chances fit outcomes, for a team's predictor and for detectors."""

import numpy as np
from numpy.typing import ArrayLike

BINS = 10


def calibration_error(predicted: ArrayLike, actual: ArrayLike) -> float:
    """Return the gap between mean prediction and mean outcome, over bins weighted by size."""
    chances = np.asarray(predicted, dtype=np.float64)
    bins = np.minimum(chances * BINS, BINS - 1).astype(np.intp)
    return float(np.abs(np.bincount(bins, chances - np.asarray(actual))).sum() / len(chances))
