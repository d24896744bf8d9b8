import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.ratings_worlds import World
from benchmarks.settling import leaders, runs_played
from matches.scoring import Weights
from tests.support.boards import measures
from tournaments.scheduling.stopping_rule import Rule, decide


def steady(*runs, rounds=30):
    return np.array([runs] * rounds)


@pytest.mark.parametrize("weights", [Weights(1, 0), Weights(0, 1)])
def test_twins_are_seldom_told_apart_however_often_one_looks(weights):
    rng, twins = np.random.default_rng(0), World(np.ones(2), np.ones(2), binary=True)
    settled = [runs_played(twins.play(60, 10, rng), weights, 1, True)[1] for _ in range(60)]
    assert np.mean(settled) <= 0.1  # either may be wrongly put first, 5% of the time


def test_each_further_place_takes_only_the_agents_that_could_hold_it():
    field = steady(*(measures(h, 20) for h in (0.95, 0.7, 0.6, 0.1)))
    (one, settled), (two, _) = (runs_played(field, Weights(), k, True) for k in (1, 2))
    assert settled
    assert one.sum() < two.sum() < 4 * 30
    assert two[:, 3].sum() < two[:, 2].sum() == two[:, 0].sum()
    assert len(set(runs_played(field, Weights(), 2, False)[0].sum(axis=0))) == 1


@pytest.mark.parametrize(("beta", "winner"), [(0.01, 0), (1, 1)])
def test_the_price_of_compute_decides_but_never_for_an_agent_that_forfeits(beta, winner):
    dear, cheap = measures(0.9, 20, tokens=900, calls=4), measures(0.7, 20)
    field = steady(dear, cheap, measures(0, 20, valid=0, tokens=1, seconds=0))
    decision = decide(
        field, np.full(3, 30), np.ones(3, bool), Rule(1, True, 99, 3, Weights(1, beta))
    )
    assert decision.settled
    assert leaders(field, Weights(1, beta), runs_played(field, Weights(1, beta), 1, True)[0]) == {
        winner
    }


def test_an_agent_that_cannot_be_ranked_puts_nobody_out():
    field = steady(*(measures(h, 20) for h in (1, 0.5, 0.5)), rounds=5)
    decision = decide(
        field, np.full(3, 5), np.array([False, True, True]), Rule(1, True, 9, 3, Weights())
    )
    assert decision.targets[1:].tolist() == [6, 6]


def test_an_early_leavers_lucky_win_does_not_decide_between_close_leaders():
    field = steady(*(measures(h, 20) for h in (0.9, 0.9, 0.3)), rounds=21)
    field[::2, 0, :, 0] += 0.01  # the first wins 11 of their 21 matches
    field[1::2, 1, :, 0] += 0.01
    field[1, 2, :, 0] = 0.905
    assert leaders(field, Weights()) == {0, 1}
    field[3, 0, :, 0] += 0.02
    assert leaders(field, Weights(), runs_played(field, Weights(), 1, True)[0]) == {0}


@given(st.integers(0, 999), st.integers(2, 7), st.integers(1, 12), st.booleans())
def test_play_always_ends_and_everyone_meets(seed, agents, rounds, drop):
    rng = np.random.default_rng(seed)
    field = World(rng.normal(0, 2, agents), rng.lognormal(0, 1, agents)).play(rounds, 10, rng)
    present, settled = runs_played(field, Weights(1, 0.1), rng.integers(1, agents), drop)
    assert present[0].all()
    assert settled or present[-1].any()
