import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from leaderboard.ratings.bradley_terry import SWEEP_FROM, Schedule


def fit(weight, scores):
    schedule = Schedule(weight.astype(float), np.full(weight.shape, 1 / len(weight)))
    return schedule.fit(schedule.points(scores))


def chain(size):
    return np.eye(size, k=1) + np.eye(size, k=-1)


@given(st.integers(0, 999), st.sampled_from([2, 3, 9, SWEEP_FROM]), st.floats(0, 1))
def test_the_fit_recovers_the_strengths_behind_exact_scores(seed, size, density):
    rng = np.random.default_rng(seed)
    theta = rng.normal(0, 1.5, size)
    counts = np.triu(rng.integers(1, 50, (size, size)) * (rng.random((size, size)) < density), 1)
    fitted = fit(counts + counts.T + chain(size), expit(np.subtract.outer(theta, theta)))
    assert fitted == pytest.approx(theta - theta.mean(), abs=1e-7)


@given(st.integers(0, 999), st.integers(2, 40), st.floats(0, 0.3))
def test_one_sided_results_on_any_schedule_converge(seed, size, density):
    rng = np.random.default_rng(seed)
    met = np.triu((rng.random((size, size)) < density) | (chain(size) > 0), 1)
    scores = np.where(met, np.where(rng.random(met.shape) < 0.9, 0.95, 0.05), 0)
    scores += np.where(met, 1 - scores, 0).T
    theta = fit(met | met.T, scores)
    expected = expit(np.subtract.outer(theta, theta)) * (met | met.T)
    assert expected.sum(axis=1) == pytest.approx(scores.sum(axis=1))


def test_a_chain_of_hundreds_stays_finite():
    theta = fit(chain(500), 0.95 * np.eye(500, k=1) + 0.05 * np.eye(500, k=-1))
    assert -np.diff(theta) == pytest.approx(np.log(19))
