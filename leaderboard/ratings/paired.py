"""Whether the differences between two agents on the same tasks are more than chance."""

from dataclasses import dataclass

import numpy as np

from leaderboard.ratings.certainty import Certainty, certainty
from leaderboard.ratings.noise import MIN_TASKS
from matches.scoring import DRAW, Floats

LEVEL = 0.05
RESAMPLES = 4_000
# More tasks than this are resampled in random bundles, which bounds the work.
MAX_BUNDLES = 500


@dataclass(frozen=True, slots=True)
class PairedTest:
    """The test of a mean difference. With too few tasks, the interval and p are None."""

    mean: float
    low: float | None  # percentile bootstrap, at `confidence`
    high: float | None
    confidence: float  # 0.95, raised by the Bonferroni correction
    p_value: float | None  # two-sided paired t-test, Bonferroni-corrected
    detector_error: float | None = None  # between systems, on the scale of `mean`
    certainty: Certainty | None = None

    @property
    def significant(self) -> bool:
        """Whether the draw of tasks cannot explain it. `certainty` weighs the detector too."""
        return self.p_value is not None and self.p_value < LEVEL


def paired_test(
    differences: Floats, comparisons: int = 1, error: float | None = None
) -> PairedTest:
    """`comparisons` is how many such tests are shown together, and `error` is the detector's."""
    mean, level = float(differences.mean()), LEVEL / comparisons
    if len(differences) < MIN_TASKS:
        return PairedTest(mean, None, None, 1 - level, None, error)
    low, high = np.quantile(_resampled_means(differences), [level / 2, 1 - level / 2]).tolist()
    p_value = min(1, comparisons * t_test(differences))
    verdict = certainty(p_value < LEVEL, abs(mean), error)
    return PairedTest(mean, low, high, 1 - level, p_value, error, verdict)


def _resampled_means(differences: Floats) -> Floats:
    rng = np.random.default_rng(0)
    count = min(len(differences), MAX_BUNDLES)
    bundle = rng.permutation(len(differences)) % count
    sums, sizes = np.bincount(bundle, np.sort(differences)), np.bincount(bundle)
    draws = rng.integers(count, size=(RESAMPLES, count), dtype=np.int16)
    return np.asarray(sums[draws].sum(axis=1) / sizes[draws].sum(axis=1))


def t_test(differences: Floats) -> float:
    from scipy.special import stdtr  # slow to import, and needed only here

    mean, deviation = abs(differences.mean()), differences.std(ddof=1)
    if deviation <= DRAW:
        return float(mean <= DRAW)
    return float(2 * stdtr(len(differences) - 1, -mean / deviation * np.sqrt(len(differences))))
