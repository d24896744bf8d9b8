import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks import coverage
from benchmarks.ratings_worlds import World, round_robin
from leaderboard.ratings import elo, noise
from leaderboard.ratings.noise import Noise
from matches.scoring import Weights

betas = st.sampled_from([0, 0.01, 0.1, 3])


@st.composite
def tournaments(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    world = World.random(draw(st.integers(2, 7)), rng)
    measures = world.play(draw(st.integers(1, 4)), draw(st.integers(1, 12)), rng)
    measures[rng.random(measures.shape[:3]) < draw(st.sampled_from([0, 0.4])), :2] = 0
    return measures


def rate(measures, weights):
    pairings, field = round_robin(measures)
    return elo.rate(Noise(pairings), field, weights)


@given(tournaments(), betas)
def test_the_order_of_rounds_agents_and_tasks_changes_nothing(measures, beta):
    forward = rate(measures, Weights(1, beta))
    backward = rate(measures[::-1, ::-1, ::-1], Weights(1, beta))
    for name in ("elo", "low", "high", "rank_best", "rank_worst", "wins", "draws"):
        assert getattr(forward, name) == pytest.approx(getattr(backward, name)[::-1], abs=1e-3)


@given(tournaments(), betas, st.sampled_from([1e-300, 1e-9, 1e5]))
def test_only_the_ratio_of_the_weights_counts(measures, beta, scale):
    plain, scaled = rate(measures, Weights(1, beta)), rate(measures, Weights(scale, beta * scale))
    assert (scaled.elo, scaled.low) == (pytest.approx(plain.elo), pytest.approx(plain.low))


@given(tournaments(), betas)
def test_intervals_and_ranges_hold_the_rating_and_the_rank(measures, beta):
    pairings, field = round_robin(measures)
    rating = elo.rate(Noise(pairings), field, Weights(1, beta))
    ranks = field.ranks(rating.elo)
    assert ((rating.low <= rating.elo) & (rating.elo <= rating.high)).all()
    assert ((rating.rank_best <= ranks) & (ranks <= rating.rank_worst)).all()
    assert (ranks[(rating.losses == 0)] == 1).all() or rating.draws.any()
    assert (
        field.ranks(elo.order(field, elo.points_at(pairings, field, Weights(1, beta)))) == ranks
    ).all()
    assert rating.elo.mean() == pytest.approx(1000)


def test_intervals_cover_when_each_match_is_one_question():
    rng, case = np.random.default_rng(2), coverage.CASES["single questions"]
    truth, _ = coverage.limits(*case, rng)
    ratings = [rating for rating, _ in coverage.simulate(*case, 300, 30, rng)]
    assert coverage.ours(ratings, truth)[0] >= 0.9


def test_sparse_and_dense_covariances_agree(monkeypatch):
    rng = np.random.default_rng(0)
    measures = World.random(6, rng).play(3, 10, rng)
    dense = rate(measures, Weights())
    monkeypatch.setattr(noise, "DENSE_CELLS", 0)
    assert rate(measures, Weights()).low == pytest.approx(dense.low)


def test_the_approximations_are_as_close_as_they_claim():
    z, freedom = np.linspace(-9, 9, 999), np.arange(3, 999)
    assert noise.normal_cdf(z) == pytest.approx(stats.norm.cdf(z), abs=2e-4)
    assert noise.t95(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.03)


def test_intervals_cover_and_only_real_differences_separate():
    rng, case = np.random.default_rng(2), coverage.CASES["summaries"]
    truth, _ = coverage.limits(*case, rng, rounds=2_000)
    cells = [coverage.simulate(*case, rounds, 100, rng) for rounds in coverage.ROUNDS]
    covers, twins, unlike = np.transpose([coverage.ours([r for r, _ in c], truth) for c in cells])
    assert covers.min() >= 0.9
    assert covers.mean() >= 0.93
    assert twins.max() <= 0.06
    assert unlike.min() >= 0.9
