from itertools import combinations, count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from leaderboard.experiments.scored_setting import ScoredSetting, by_task
from leaderboard.experiments.trials import TrialRun
from leaderboard.standings.detector import DetectorFacts
from matches.scoring import Weights
from tournaments.experiments.design import Condition, Design, Place, Setting


def outcome(h, calls, beta=0.01, alpha=1, tasks=None, players=2, board=""):
    """`h` is (agents, trials, tasks), 0 for a non-answer. Calls are the only cost."""
    h, ids = np.array(h, float), count()
    tasks = np.arange(h[0].size).reshape(h[0].shape) if tasks is None else np.array(tasks)
    places = [Place(board=board, agent=name) for name in "abcd"[: len(h)]]
    trials = {
        place: {
            trial: TrialRun(next(ids), tasks[trial], measures(scores, cost), False)
            for trial, scores in enumerate(own)
        }
        for place, own, cost in zip(places, h, calls, strict=True)
    }
    setting = Setting(kind="summary", beta=beta, review_budget=3, reviews=None, vision="off")
    matches = [list(match) for match in combinations(places, players)]
    design = Design.model_construct(agents=[place.agent for place in places], alpha=alpha)
    return ScoredSetting(
        design,
        Condition(setting=setting, matches=matches, absent=[]),
        DetectorFacts("any", "1", None),
        trials,
    )


def measures(scores, calls):
    return np.array([[h, h > 0, calls, 0, 0, 0, calls / 100] for h in scores])


def noisy(seed, agents=2):
    return np.random.default_rng(seed).uniform(0.1, 1, (agents, 3, 4))


def test_known_figures():
    found = outcome([[[0.5, 0.7], [0.8, 0.8]], [[0.9, 0.9], [0.8, 0.8]]], calls=[1, 4], beta=0.1)
    dear, cheap = found.agents
    assert (dear.mean_q, dear.sd_q) == pytest.approx((0.75, 0.1 / 2**0.5))
    assert (cheap.mean_q, cheap.win_share, cheap.usd) == pytest.approx((0.675, 0.5, 0.01))
    [pair] = found.pairs
    assert (pair.agent, pair.wins, pair.draws, pair.losses) == ("b", 1, 0, 1)
    assert pair.reverses_at_beta == pytest.approx(0.15 / 0.75)
    assert (pair.ahead_below, pair.ahead_above) == ("b", "a")


@given(st.integers(0, 1000), st.floats(0.1, 10))
def test_the_order_by_mean_q_turns_where_it_is_said_to(seed, alpha):
    h = noisy(seed)
    [pair] = outcome(h, [1, 3], alpha=alpha).pairs
    turn = pair.reverses_at_beta or 1
    below, above = (outcome(h, [1, 3], turn * x, alpha).agents[0].agent for x in (0.99, 1.01))
    assert (below, above) == (pair.ahead_below, pair.ahead_above)
    assert (below != above) == bool(pair.reverses_at_beta)


@given(st.integers(0, 1000))
def test_p_is_that_of_a_paired_t_test_times_the_number_of_pairs(seed):
    h = noisy(seed, agents=3)
    plain = stats.ttest_rel(h[1].ravel(), h[0].ravel()).pvalue
    assert outcome(h, [1, 1, 1]).pairs[0].h_gap.p_value == pytest.approx(min(1, 3 * plain))


def test_repeating_the_same_tasks_adds_no_evidence():
    h, hands = noisy(0), np.arange(12).reshape(3, 4)
    once = outcome(h, [1, 2])
    often = outcome(np.tile(h, (1, 10, 1)), [1, 2], tasks=np.tile(hands, (10, 1)))
    assert often.repeats == (120, 12)
    assert often.pairs[0].q_gap.p_value == pytest.approx(once.pairs[0].q_gap.p_value)


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(-1, 1)), min_size=1))
def test_gaps_by_task_keep_their_mean(rows):
    tasks, gaps = map(np.array, zip(*rows, strict=True))
    grouped = by_task(tasks, gaps)
    assert (len(grouped), grouped.mean()) == pytest.approx((len(set(tasks)), gaps.mean()))


def test_a_forfeit_loses_whatever_its_q():
    found = outcome([[[1, 0, 0]], [[0.1, 0.1, 0.1]]], [1, 1])
    assert [(row.agent, row.win_share, row.forfeit_rate) for row in found.agents] == [
        ("a", 0, 1),
        ("b", 1, 0),
    ]


def test_in_a_match_of_three_costs_are_shares_of_the_dearest():
    found = outcome(np.full((3, 1, 4), 0.5), [1, 2, 4], beta=1, players=3)
    assert [row.mean_q for row in found.agents] == pytest.approx([0.25, 0, -0.5])
    assert found.win_shares(Weights(1, 0)) == {0: 0.5, 1: 0.5, 2: 0.5}


def test_a_change_is_reported_only_for_runs_that_were_played_again():
    h = noisy(0)
    baseline = outcome(h, [1, 1])
    assert outcome(h, [1, 1], beta=1).changes_from(baseline) == []
    changed = outcome(h / 2, [1, 3], board="other").changes_from(baseline)[1]
    assert (changed.h_change.mean, changed.calls_change) == pytest.approx((-h[1].mean() / 2, 2))
