import numpy as np
import pytest

from leaderboard.ratings.gate import is_worse, power
from tests.support.gating import SCORES, false_alarms


@pytest.mark.parametrize("scores", SCORES)
@pytest.mark.parametrize("tasks", [4, 20, 100])
def test_identical_agents_fail_at_most_one_time_in_twenty(scores, tasks):
    assert false_alarms(scores, tasks, beta=0.1, trials=1000) <= 0.05


def test_an_endpoints_drift_alone_would_fail_an_identical_agent():
    assert false_alarms("the same answers", 100, beta=0.1, trials=200, forgiving=False) > 0.2


def test_only_a_third_of_the_seconds_are_forgiven():
    gaps = np.random.default_rng(0).normal(0, 0.01, 50)
    assert not is_worse(gaps - 0.3, slower=0.3, beta=1)
    assert is_worse(gaps - 0.5, slower=0.5, beta=1)
    assert is_worse(gaps - 0.3, slower=-0.3, beta=1)


def test_the_tasks_that_it_asks_for_show_the_drop_about_four_times_in_five():
    rng = np.random.default_rng(0)
    needed = power(rng.normal(0, 0.2, 5000), drop=0.05, alpha=1).tasks_needed
    seen = [is_worse(rng.normal(-0.05, 0.2, needed), 0, 0) for _ in range(1000)]
    assert np.mean(seen) == pytest.approx(0.8, abs=0.04)


def test_equal_scores_on_a_few_tasks_do_not_rule_a_drop_out():
    assert power(np.zeros(8), drop=0.05, alpha=1).tasks_needed == 32
