import numpy as np
import pytest
from scipy import stats

from leaderboard.ratings.paired import paired_test


@pytest.mark.parametrize("count", [200, 20_000])
def test_it_agrees_with_the_t_test_and_its_interval(count):
    differences = np.random.default_rng(0).normal(0.01, 1, count)
    ours, theirs = paired_test(differences), stats.ttest_1samp(differences, 0)
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert (ours.low, ours.high) == pytest.approx(
        theirs.confidence_interval(), abs=0.2 / count**0.5
    )
    assert ours == paired_test(differences)


def test_more_comparisons_demand_more_evidence():
    differences = np.random.default_rng(0).normal(0.15, 1, 100)
    one, five = paired_test(differences), paired_test(differences, 5)
    assert (five.p_value, five.confidence) == pytest.approx((5 * one.p_value, 0.99))
    assert five.low < one.low < one.high < five.high
    assert one.significant
    assert not five.significant


@pytest.mark.parametrize(("differences", "p"), [([0.5], None), ([0.0] * 9, 1), ([0.1] * 9, 0)])
def test_too_few_or_constant_differences(differences, p):
    assert paired_test(np.array(differences)).p_value == p
