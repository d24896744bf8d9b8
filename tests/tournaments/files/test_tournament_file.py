import re

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError

from matches.models import Board, DetectorVersion
from roster import strategies
from roster.models import Agent
from tests.support.experiments import results, write_experiment
from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import play, run, summariser, write_tournament
from tournaments.files.tournament_file import TournamentFile, set_up
from tournaments.models import Tournament
from tournaments.scheduling import controls

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]
DEAR = {"input_price": 10_000, "output_price": 0, "concurrency": 1}


@pytest.fixture
def mock():
    with MockEndpoint(summariser) as endpoint:
        yield endpoint


@pytest.fixture
def file(tmp_path, mock):
    def write(names="ab", **keys):
        agents = [{"name": name} for name in names]
        return write_tournament(
            tmp_path, agents, endpoint={"url": mock.url, "model": "a"} | DEAR, **keys
        )

    return write


@pytest.fixture
def admin():
    return User.objects.create(username="admin", is_staff=True)


def add_an_option(monkeypatch):
    class Later(strategies.STRATEGIES["single"]):
        flourish: int = 3

    monkeypatch.setitem(strategies.STRATEGIES, "single", Later)


def test_a_strategys_new_option_changes_nobody(file, mock, monkeypatch):
    before = play(file())
    add_an_option(monkeypatch)
    assert play(file()) == before
    assert (len(mock.requests), Agent.objects.count()) == (16, 2)


def test_an_experiment_is_played_again_for_a_new_seed_but_not_a_new_option(
    tmp_path, mock, monkeypatch
):
    def study(**keys):
        agents = [{"name": "a"}, {"name": "b"}]
        return results(write_experiment(tmp_path, mock.url, agents, trials=1, **keys))

    first = study()
    study(seed=1)
    add_an_option(monkeypatch)
    assert study() == first
    assert len(mock.requests) == 2 * 8


def test_removing_the_budget_resumes_a_paused_tournament(file, mock):
    with pytest.raises(CommandError, match="budget"):
        play(file(budget=1))
    assert len(mock.requests) < 16
    play(file())
    assert (Tournament.objects.get().state, len(mock.requests)) == ("finished", 16)


def test_an_admins_pause_and_budget_outlast_a_rerun(file, mock, admin, tmp_path):
    tournament, _ = set_up(TournamentFile.read(file(budget=50)), tmp_path)
    controls.pause(tournament, admin)
    controls.set_budget(tournament, admin, 7)
    with pytest.raises(CommandError, match="An admin paused"):
        play(file())
    tournament.refresh_from_db()
    assert (tournament.state, tournament.budget, mock.requests) == ("paused", 7, [])


def test_a_pause_holds_against_a_rerun_that_read_the_tournament_before_it(file, admin, tmp_path):
    spec = TournamentFile.read(file())
    stale, _ = set_up(spec, tmp_path)
    controls.pause(Tournament.objects.get(), admin)
    controls.restart(stale, spec.time_allowed, 5)
    assert Tournament.objects.get().state == "paused"


def test_a_submitted_agents_name_is_refused(file, admin):
    Agent.objects.create(name="Rival", owner=admin)
    with pytest.raises(CommandError, match="'rival' belongs to an agent submitted"):
        play(file(["a", "rival"]))


def test_an_estimate_needs_no_key_and_leaves_nothing_behind(tmp_path, mock):
    agents = [{"name": name, "url": mock.url, "key_env": "UNSET_KEY"} for name in "ab"]
    assert re.search(r"All +16 ", run("play", write_tournament(tmp_path, agents), "--estimate"))
    assert not (mock.requests or Board.objects.exists())


def test_a_judge_moves_without_the_agent_that_shares_its_endpoint(tmp_path, mock):
    def entered(judge_url):
        judge = {"url": judge_url, "model": "a"}
        agents = [{"name": name, "url": mock.url} for name in "ab"]
        path = write_tournament(tmp_path, agents, detector="judge", judge=judge)
        return set_up(TournamentFile.read(path), tmp_path)[0]

    first = entered(mock.url)
    Agent.objects.update(played=True)
    assert entered("http://127.0.0.1:9/v1") == first
    assert [agent.team[0].url for agent in Agent.objects.all()] == [mock.url] * 2
    assert Board.objects.get().judge.url == "http://127.0.0.1:9/v1"


def test_an_experiment_reprints_old_scores_and_upgrades_them_all_to_play_on(tmp_path, mock):
    def study(names):
        return results(write_experiment(tmp_path, mock.url, [{"name": n} for n in names], trials=1))

    first = study("ab")
    DetectorVersion.objects.update(version="old")
    again = study("ab")
    assert (again["agents"], again["changes"]) == (first["agents"], first["changes"])
    # Only what rests on the detector's error differs, as an old version's was not measured.
    [old], [new] = again["pairs"], first["pairs"]
    assert old["h_gap_detector_error"] is None
    assert all(key.endswith(("_error", "_certainty")) for key in new if old[key] != new[key])
    assert len(study("abc")["pairs"]) == 3
    assert len({board.detector_version for board in Board.objects.all()}) == 1
    assert len(mock.requests) == 3 * 4
