import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.ratings_worlds import World, round_robin
from leaderboard.ratings import elo
from leaderboard.ratings.leaders import at_ratio
from leaderboard.ratings.sweep import Sweep
from matches import scoring

RATIOS = st.sampled_from([0, 1e-13, 0.25, 0.5, 1, 2, 1e13]) | st.floats(0, 3)


@given(st.integers(0, 999), st.lists(RATIOS, min_size=1, max_size=12))
def test_a_sweep_in_any_order_gives_each_ratios_own_points(seed, ratios):
    """Coarse scores and costs make exact draws and break-evens. Some runs forfeit or miss."""
    rng = np.random.default_rng(seed)
    measures = World(np.zeros(6), np.ones(6), binary=True).play(3, 2, rng)
    measures[..., scoring.COSTS] = 1
    measures[..., scoring.TOKENS] = rng.choice([1, 2], (3, 6, 1))
    measures[..., scoring.VALID] = rng.random((3, 6, 1)) < 0.9
    pairings, field = round_robin(measures, rng.random((3, 6)) < 0.8)
    sweep = Sweep(pairings, field)
    for weights in map(at_ratio, ratios):
        outcomes = pairings.results.outcomes(pairings.results.pairs, weights)
        expected = elo.points(pairings, field, pairings.total(outcomes) / pairings.matches)
        assert sweep.points(weights) == pytest.approx(expected, abs=1e-12)
        assert elo.points_at(pairings, field, weights) == pytest.approx(expected, abs=1e-12)
