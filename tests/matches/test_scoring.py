import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from matches import scoring
from matches.scoring import Weights
from roster.errors import Refused
from tests.support.boards import measures

gaps = st.integers(-1000, 1000).map(lambda n: n / 1000)
positive = st.floats(1e-3, 1e3)
weights = st.builds(Weights, positive, positive)


@given(gaps, gaps, st.booleans(), st.booleans(), weights)
def test_one_sides_win_is_the_others_loss(h, p, mine, theirs, w):
    assert scoring.result(h, p, mine, theirs, w) + scoring.result(-h, -p, theirs, mine, w) == 1


@given(gaps, gaps, weights, st.sampled_from([2.0**-60, 2.0**-8, 512]))
def test_only_the_ratio_of_the_weights_decides(h, p, w, scale):
    scaled = Weights(w.alpha * scale, w.beta * scale)
    assert scoring.result(h, p, False, False, w) == scoring.result(h, p, False, False, scaled)


@given(gaps, gaps)
def test_the_winner_changes_at_the_break_even(h, p):
    ratio = scoring.break_even(h, p)
    assume(ratio)
    results = [scoring.result(h, p, False, False, Weights(1, ratio * x)) for x in (0.99, 1, 1.01)]
    assert results == ([1, 0.5, 0] if h > 0 else [0, 0.5, 1])


@given(gaps, gaps, weights)
def test_a_forfeit_loses_to_any_other_run_and_draws_with_a_forfeit(h, p, w):
    assert scoring.result(h, p, True, False, w) == 0
    assert scoring.result(h, p, True, True, w) == 0.5


def test_exactly_half_valid_is_no_forfeit():
    assert not scoring.forfeits(measures(0.5, valid=[1, 1, 0, 0]))
    assert scoring.forfeits(measures(0.5, valid=[1, 0, 0, 0]))


def test_a_non_answer_is_charged_at_least_the_mean_valid_answer():
    run = measures(0.5, valid=[1, 1, 0, 0], tokens=[100, 300, 5, 900])
    assert scoring.charged(run)[:, 1].tolist() == [100, 300, 200, 900]


def test_a_cost_that_nobody_has_counts_for_nothing():
    shares = scoring.cost_shares(np.array([[4.0, 10, 0, 1], [1, 20, 0, 1]]))
    assert shares.tolist() == [[1, 0.5, 0, 1], [0.25, 1, 0, 1]]


@pytest.mark.parametrize("typed", [("nan", ""), ("", "-1"), ("inf", ""), ("0", "0"), ("", "a")])
def test_unusable_weights_are_refused(typed):
    with pytest.raises(Refused):
        Weights().replaced(*typed)


def test_a_decimal_comma_is_read():
    assert Weights().replaced(None, " 0,05 ") == Weights(1, 0.05)
