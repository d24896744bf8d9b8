from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roster.errors import Refused
from tests.support.experiments import FOUR, ONE, RULE, URL, write_experiment
from tournaments.experiments.file import ExperimentFile
from tournaments.experiments.plan import Plan, deal


def planned(folder, agents=(ONE, FOUR, RULE), **keys):
    return Plan(
        ExperimentFile.read(write_experiment(folder, agents=agents, **keys)),
        lambda stage: str(hash(stage.identity)),
    )


def plays(plan):
    return Counter(" v ".join(a.name for a in stage.agents) for stage in plan.stages.values())


@pytest.mark.parametrize(
    "vary", [{"beta": [0, 0.1]}, {"review_budget": [3, 5]}, {"reviews": [True, False]}]
)
def test_only_a_cost_aware_agent_plays_again_for_other_rules(tmp_path, vary):
    assert plays(planned(tmp_path, vary=vary)) == {"one": 1, "four": 1, "rule": 2}


def test_with_vision_only_the_matches_of_an_agent_that_looks_have_their_own_runs(tmp_path):
    plan = planned(tmp_path, vision="full")
    assert plays(plan) == {"one": 1, "four": 1, "one v rule": 1, "four v rule": 1}


def test_a_grid_is_crossed_and_several_grids_are_joined_without_repeats(tmp_path):
    vary = [{"kind": ["summary", "qa"], "beta": [0.01, 1]}, {"reviews": [True, False]}]
    settings = [each.setting for each in planned(tmp_path, vary=vary).conditions]
    assert [(s.kind, s.beta, s.reviews) for s in settings] == [
        ("summary", 0.01, None),
        ("summary", 1, None),
        ("qa", 0.01, None),
        ("qa", 1, None),
        ("summary", 0.01, False),
    ]


def test_an_agent_sits_out_a_setting_with_too_few_reviews(tmp_path):
    tight, ample = planned(tmp_path, vary={"review_budget": [1, 3]}).conditions
    assert (tight.absent, len(tight.matches), len(ample.matches)) == (["four"], 1, 3)
    with pytest.raises(Refused, match="review_budget: 1 is too few for four"):
        planned(tmp_path, (ONE, FOUR), review_budget=1)


def test_a_new_model_is_played_again_but_not_a_new_price_or_order(tmp_path):
    boards = planned(tmp_path).stages.keys()
    assert planned(tmp_path, endpoint={"url": URL, "model": "n"}).stages.keys().isdisjoint(boards)
    unpriced = {"url": URL, "model": "m", "concurrency": 2}
    assert planned(tmp_path, (RULE, FOUR, ONE), endpoint=unpriced).stages.keys() == boards


def test_the_shared_key_and_prices_stay_with_their_own_address_and_model(tmp_path):
    shared = {"url": URL, "model": "m", "key_env": "KEY", "input_price": 1, "output_price": 2}
    agents = [ONE, {"name": "larger"}, {"name": "away", "url": "http://127.0.0.1:8/v1"}]
    spec = ExperimentFile.read(write_experiment(tmp_path, agents=agents, endpoint=shared))
    assert [(a.key_env, a.input_price) for a in spec.agents] == [
        ("KEY", 1),
        ("KEY", None),
        ("", None),
    ]


def test_the_papers_design_names_its_endpoint_once():
    path = Path(__file__).parents[3] / "examples" / "mas-hq-paper.toml"
    spec = ExperimentFile.read(path)
    assert path.read_text().count("url =") == 1
    assert (spec.rounds, len(spec.agents)) == (100, 5)
    assert {
        each.setting.kind for each in Plan(spec, lambda stage: str(hash(stage.identity))).conditions
    } == {
        "summary",
        "qa",
    }


@given(st.integers(1, 12), st.integers(0, 20), st.integers(1, 30), st.integers())
def test_tasks_are_dealt_evenly_and_more_trials_keep_the_earlier(size, spare, trials, seed):
    pool = list(range(size + spare))
    hands = deal(pool, trials, size, seed)
    dealt = Counter(task for hand in hands for task in hand)
    assert all(len(set(hand)) == size for hand in hands)
    assert max(dealt.values()) - min(dealt[task] for task in pool) <= 1
    assert deal(pool, trials + 3, size, seed)[:trials] == hands
