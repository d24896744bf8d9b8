import csv
import io
import re

import pytest
from django.core.management import CommandError

from leaderboard.experiments.report import report_of
from matches.models import Board, Run, Scorecard, Task, TaskSet
from matches.rounds import fresh_tasks
from matches.tasks.sets import set_withdrawn
from roster.models import Agent
from tests.support.experiments import (
    FOUR,
    ONE,
    RULE,
    better_when_sampled,
    only,
    results,
    write_experiment,
)
from tests.support.judges import doubting
from tests.support.mock_endpoint import MockEndpoint, error
from tests.support.playing import play, run, write_passages, write_tournament
from tournaments.agents.practice import practice_board
from tournaments.models import Experiment

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]


@pytest.fixture
def mock():
    with MockEndpoint(better_when_sampled) as endpoint:
        yield endpoint


def test_best_of_four_wins_on_h_and_loses_once_compute_is_dear(tmp_path, mock):
    path = write_experiment(tmp_path, mock.url, vary={"beta": [0, 1]})
    assert re.search(r"All +40 ", run("experiment", path, "--estimate"))
    assert not (mock.requests or Board.objects.exists() or TaskSet.objects.exists())
    found = results(path)
    free, dear = found["pairs"]
    assert len(mock.requests) == 40
    assert (free["agent"], free["wins"], dear["losses"]) == ("four", 2, 2)
    assert free["reverses_at_beta"] == pytest.approx(free["h_gap_mean"] / free["p_gap"])
    rows = [row for row in found["agents"] if row["setting_beta"] == 0]
    assert 8 * sum(row["tokens"] for row in rows) == mock.tokens
    assert 0 < only(rows, agent="one")["usd"] < only(rows, agent="four")["usd"]
    assert "four v one: four leads below β = " in run("experiment", path)
    assert len(mock.requests) == 40


def test_a_q_agent_plays_by_each_setting(tmp_path, mock):
    vary = [{"beta": [0, 10]}, {"reviews": [False]}, {"vision": ["full"]}]
    found = results(write_experiment(tmp_path, mock.url, [ONE, RULE], beta=0, vary=vary))
    reviews = [row["reviews"] > 0 for row in found["agents"] if row["agent"] == "rule"]
    assert reviews == [True, False, False, True]
    assert only(found["changes"], setting_reviews=False)["h_change_mean"] < 0
    assert Run.objects.filter(steps__kind="reveal", round__board__vision="full").exists()


def test_more_trials_or_agents_play_only_what_is_new(tmp_path, mock):
    agents = [ONE, ONE | {"name": "two"}]
    first = results(write_experiment(tmp_path, mock.url, agents, trials=1))
    longer = results(write_experiment(tmp_path, mock.url, [*agents, ONE | {"name": "three"}]))
    assert [row["trials"] for row in longer["agents"]] == [2, 2, 2]
    assert results(write_experiment(tmp_path, mock.url, agents, trials=1)) == first
    assert len(mock.requests) == 3 * 2 * 4


def test_a_stalled_agent_is_named_and_resumes_while_the_rest_finish(tmp_path, mock):
    with MockEndpoint(lambda body: error(401)) as locked:
        agents = [{"name": "locked", "url": locked.url}, ONE, FOUR]
        path = write_experiment(tmp_path, mock.url, agents)
        with pytest.raises(CommandError, match="locked is stalled"):
            results(path)
        assert len(mock.requests) == 40
        locked.respond = better_when_sampled
        assert len(results(path)["pairs"]) == 3
    assert len(mock.requests) == 40


def test_the_budget_covers_all_parts_and_can_be_raised(tmp_path, mock):
    with pytest.raises(CommandError, match=r"spent its budget of \$0.005"):
        results(write_experiment(tmp_path, mock.url, budget=0.005))
    assert 8 < len(mock.requests) < 40
    assert results(write_experiment(tmp_path, mock.url, budget=1))["pairs"][0]["wins"] == 2
    assert len(mock.requests) == 40


def test_a_second_detector_scores_each_distinct_answer_once(tmp_path, mock):
    agents = [ONE, FOUR, ONE | {"name": "twin"}]
    with MockEndpoint(doubting("Quay")) as arbiter:
        judge = {"url": arbiter.url, "model": "arbiter"}
        path = write_experiment(tmp_path, mock.url, agents, second_detector="judge", judge=judge)
        found = results(path)
        assert results(path) == found
    seen, unseen = (row for row in found["pairs"] if row["agent"] == "four")
    assert (seen["wins"], seen["h_gap_p_value"] < 0.05) == (2, True)
    assert (unseen["detector"], unseen["losses"]) == ("judge", 2)
    assert (len(arbiter.requests), Scorecard.objects.filter(version__name="judge").count()) == (
        16,
        6,
    )


def test_with_vision_an_agent_that_waits_for_a_stalled_rival_still_meets_the_rest(tmp_path, mock):
    with MockEndpoint(lambda body: error(401)) as locked:
        agents = [{"name": "locked", "url": locked.url}, RULE, ONE]
        path = write_experiment(tmp_path, mock.url, agents, trials=1, vision=True)
        with pytest.raises(CommandError, match=r"^locked is stalled.*\nIt is unfinished"):
            results(path)
    [pair] = report_of(Experiment.objects.get()).settings[0][0].pairs
    assert (pair.agent, pair.rival) == ("one", "rule")


def test_it_uses_up_no_tasks_and_gives_no_practice_board(tmp_path, mock):
    rivals = [{"name": name, "url": mock.url} for name in "ab"]
    play(write_tournament(tmp_path, rivals, rounds=1))
    board = Board.objects.get()
    fresh = fresh_tasks(board)
    found = results(write_experiment(tmp_path, mock.url, tasks="news", trials=1))
    assert fresh_tasks(board) == fresh
    Board.objects.filter(id=board.id).update(closed=True)
    assert practice_board(Agent.objects.get(name="a")).slug.startswith("practice-")
    assert found["pairs"][0]["distinct_tasks"] == 4


def test_shared_tasks_are_owned_up_to_and_names_stay_text_in_a_spreadsheet(tmp_path, mock):
    write_passages(tmp_path / "passages.jsonl", 6)
    path = write_experiment(tmp_path, mock.url, [ONE, ONE | {"name": "=1+1"}], trials=3)
    assert "their 12 draws are of 6 different ones" in run("experiment", path)
    [row] = csv.DictReader(io.StringIO(run("experiment", path, "--format=csv", "--table=pairs")))
    assert (row["agent"], row["distinct_tasks"], row["h_gap_p_value"]) == ("'=1+1", "6", "1")
    set_withdrawn(Task.objects.last(), True)
    assert report_of(Experiment.objects.get()).settings[0][0].pairs[0].distinct_tasks == 5


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"trails": 3}, "trails: is not a known key"),
        ({"trials": 0}, "trials: "),
        ({"experiment": "a b"}, "experiment: "),
        ({"vary": {"temperature": [1]}}, r"vary\[1\].temperature: is not a known key"),
        ({"vary": [{}, {"beta": [-1]}]}, r"vary\[2\]: beta must be"),
        ({"vary": {"beta": []}}, r"vary\[1\].beta: "),
        ({"vary": {"vision": ["x-ray"]}}, r"vary\[1\].vision: "),
        ({"vary": {"reviews": [False]}}, "vary.reviews: no agent"),
        ({"vary": {"beta": list(range(201))}}, "vary: the limit"),
        ({"vary": {"kind": ["summary", "qa"]}}, "each needs a question"),
        ({"endpoint": {"model": "m"}}, "endpoint.url: is required$"),
        ({"endpoint": {"url": "http://127.0.0.1:9", "model": "m", "key_env": "NO"}}, "NO is not"),
        ({"second_detector": "oracle"}, "second_detector: "),
        ({"second_detector": "lexical"}, "second_detector: "),
        ({"second_detector": "reference"}, "second_detector: "),
        ({"tasks": "absent.jsonl"}, "tasks: "),
        ({"tasks_per_match": 41}, "tasks_per_match: passages.jsonl has 40"),
    ],
)
def test_a_bad_key_is_named_and_nothing_is_started(tmp_path, keys, named):
    with pytest.raises(CommandError, match=named):
        run("experiment", write_experiment(tmp_path, **keys))
    assert not any(model.objects.exists() for model in (Experiment, Board, TaskSet, Agent))
