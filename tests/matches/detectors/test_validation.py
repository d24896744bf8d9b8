import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches.detectors import validation


def arrays(*lists):
    return [np.array(values, dtype=float) for values in lists]


SCORES = st.lists(st.sampled_from([0, 0.2, 0.5, 0.9, 1]), min_size=1, max_size=12)


@given(SCORES, SCORES)
def test_auroc_is_the_share_of_pairs_in_the_right_order(good, bad):
    wins = [(g > b) + (g == b) / 2 for g in good for b in bad]
    found = validation.auroc(*arrays(good + bad, [1] * len(good) + [0] * len(bad)))
    assert found == pytest.approx(np.mean(wins))


def test_balanced_accuracy_weighs_both_classes_alike():
    scores, labels = arrays([0.9, 0.8, 0.7, 0.1, 0.2], [1, 1, 1, 1, 0])
    assert validation.balanced_accuracy(scores, labels) == (0.75 + 1) / 2


def test_calibration_gaps_in_different_bins_do_not_cancel():
    assert validation.calibration_error(*arrays([0.75] * 4, [1, 1, 1, 0])) == 0
    assert validation.calibration_error(*arrays([1, 0], [0, 1])) == 1


def test_system_correlation_compares_ranks_of_three_or_more():
    scores, labels = arrays([0.1, 0.1, 0.2, 0.2, 0.9, 0.9], [0, 0, 0, 1, 1, 1])
    rho = validation.system_correlation(scores, labels, np.arange(6) // 2)
    assert rho == pytest.approx(1)
    assert math.isnan(validation.system_correlation(scores, labels, np.arange(6) // 3))


def test_resamples_keep_a_documents_answers_together():
    for draw in validation.resamples(["a", "b", "a", "c"]):
        counts = np.bincount(draw, minlength=4)
        assert counts[0] == counts[2]
        assert counts[[0, 1, 3]].sum() == 3


def test_figures_have_intervals_and_undefined_ones_are_none():
    labels = [0, 1] * 20
    scores = (np.random.default_rng(0).random(40) * 0.7 + np.array(labels) * 0.3).tolist()
    figures = validation.measure(scores, labels, list(map(str, range(40))), [""] * 40)
    assert 0.5 < figures["auroc"].low < figures["auroc"].value < figures["auroc"].high
    assert figures["system_correlation"] is None
