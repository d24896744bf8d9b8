from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.ratings_worlds import World
from leaderboard.ratings.measuring import Played, measure, task_gaps
from matches import scoring


def one_round(measures):
    agents, tasks, _ = measures.shape
    ids = np.arange(agents)
    return Played(ids, ids * 0, ids, np.full(agents, tasks), ids < 0, measures.reshape(-1, 7))


def random_runs(seed, agents, tasks):
    rng = np.random.default_rng(seed)
    return World.random(agents, rng).play(1, tasks, rng)[0]


def jackknife(measures):
    """S_hh, S_hc and S_cc of a match's first two runs, by really leaving each task out."""
    gaps = []
    for task in range(measures.shape[1]):
        rest = np.delete(measures, task, axis=1)
        h = rest[..., scoring.H].mean(axis=1)
        p = scoring.cost_shares(rest[..., scoring.COSTS].sum(axis=1)).sum(axis=1)
        gaps.append([h[0] - h[1], p[0] - p[1]])
    h, c = ((len(gaps) - 1) * (np.mean(gaps, axis=0) - gaps)).T
    return [h @ h, h @ c, c @ c]


@pytest.mark.parametrize("players", [2, 4])
def test_spread_is_that_of_a_jackknife(players):
    runs = random_runs(1, players, 400)
    pairs = measure(one_round(runs), {0: [list(range(players))]}).pairs
    assert pairs.spread[0] == pytest.approx(jackknife(runs), rel=0.03, abs=0.02)


@given(st.integers(0, 999), st.integers(2, 6), st.integers(1, 9))
def test_an_open_round_equals_its_pairs_listed_one_by_one(seed, agents, tasks):
    played = one_round(random_runs(seed, agents, tasks))
    listed = [[b, a] for a, b in combinations(range(agents), 2)]
    open_, explicit = measure(played, {}).pairs, measure(played, {0: listed}).pairs
    for name in ("first", "second", "p", "spread"):
        assert getattr(open_, name) == pytest.approx(getattr(explicit, name), rel=1e-5, abs=1e-9)


@given(st.integers(0, 999), st.integers(1, 9))
def test_task_gaps_average_to_the_pairs_and_square_to_its_spread(seed, tasks):
    played = one_round(random_runs(seed, 2, tasks))
    results = measure(played, {})
    _, position, gaps = task_gaps(results, results.pairs)
    assert position.tolist() == list(range(tasks))
    h, c = gaps - results.gaps(results.pairs)
    assert [h.sum(), c.sum()] == pytest.approx([0, 0], abs=1e-9)
    spread = results.pairs.spread[0]
    assert spread == pytest.approx([h @ h, h @ c, c @ c], rel=1e-5, abs=1e-9)


def test_a_match_with_a_run_missing_does_not_count():
    pairs = measure(one_round(random_runs(0, 3, 2)), {0: [[0, 1, 99], [2, 1], [0], []]}).pairs
    assert (pairs.first.tolist(), pairs.second.tolist()) == ([1], [2])


@given(st.integers(0, 999), st.integers(2, 5), st.integers(2, 9))
def test_a_pair_is_compared_on_the_tasks_that_are_marked_on_both_sides(seed, agents, tasks):
    runs = random_runs(seed, agents, tasks)
    h = runs[..., scoring.H]
    h[:, 1:][np.random.default_rng(seed).random((agents, tasks - 1)) < 0.3] = np.nan
    results = measure(one_round(runs), {})
    pairs = results.pairs
    gaps = h[pairs.first] - h[pairs.second]
    assert results.h == pytest.approx(np.nanmean(h, axis=1))
    assert results.gaps(pairs)[0] == pytest.approx(np.nanmean(gaps, axis=1), abs=1e-12)
    assert task_gaps(results, pairs)[2][0] == pytest.approx(gaps[~np.isnan(gaps)], abs=1e-12)
    assert np.isfinite(pairs.spread).all()
