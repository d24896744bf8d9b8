"""Teams from a file to the standings, through training, against a scripted endpoint."""

import pytest
from django.core.management import CommandError

from matches.models import Board, Round, Task
from matches.rounds import drawn_by, fresh_tasks
from roster import keys
from roster.models import Agent
from tests.support import teams
from tests.support.mock_endpoint import MockEndpoint, error, prompt_of
from tests.support.playing import play, run
from tests.support.team_files import respond, team, write, write_tasks
from tournaments.models import Job, Spend

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def mock():
    with MockEndpoint(respond) as mock:
        yield mock


def asked_about(requests):
    return {teams.number_in(prompt_of(body)) for body in requests}


def test_trained_routing_keeps_the_quality_of_the_largest_for_far_fewer_dollars(tmp_path, mock):
    # Nothing but the router is at work: no escalation, and no score from the detector.
    alone = {"mode": "single", "escalate": False, "predictor": "own"}
    agents = [team(mock.url, name, routing=name, **alone) for name in ("thompson", "largest")]
    agents.append(team(mock.url, "random", routing="random", **alone))
    path = write(tmp_path, mock.url, 100, agents, rounds=2, tasks_per_match=30)
    run("train_team", path)
    trained_on, paid = asked_about(mock.requests), len(mock.requests)
    assert (len(trained_on), paid) == (40, 80), "the three teams share one probe"
    rows = play(path)
    assert asked_about(mock.requests[paid:]).isdisjoint(trained_on)
    routed, largest, at_random = rows["thompson"], rows["largest"], rows["random"]
    assert routed["mean_h"] >= 0.98 * largest["mean_h"]
    assert routed["usd"] <= 0.68 * largest["usd"]
    assert routed["mean_h"] > at_random["mean_h"] and routed["elo"] > at_random["elo"]


def test_play_uses_the_trained_version_and_nothing_is_paid_twice(tmp_path, mock):
    path = write(tmp_path, mock.url, agents=[team(mock.url)])
    assert "mode selection" in run("train_team", path)
    assert Spend.objects.count() and sum(s.calls for s in Spend.objects.all()) == len(mock.requests)
    assert play(path)["team"]["version"] == 2
    paid = len(mock.requests)
    assert "version 2" in run("train_team", path)
    assert play(path)["team"]["version"] == 2 and len(mock.requests) == paid
    first, second = Agent.objects.filter(name="team").order_by("version")
    assert (first.state, first.options["fitted"]) == ("retired", None)
    assert second.options["fitted"]["report"]["mode_tasks"] == 6


def test_training_follows_the_members_through_a_change_of_options(tmp_path, mock):
    run("train_team", write(tmp_path, mock.url, 30), "--count", 4)
    changed = team(mock.url, mode="single", cost_weight=0.5)
    play(write(tmp_path, mock.url, 30, [changed]))
    assert Agent.objects.filter(name="team").latest("version").options["fitted"]
    changed["team"][0]["model"] = "tiny"
    play(write(tmp_path, mock.url, 30, [changed]))
    assert Agent.objects.filter(name="team").latest("version").options["fitted"] is None


def test_the_estimate_changes_nothing_and_counts_the_calls(tmp_path, mock):
    path = write(tmp_path, mock.url)
    assert "6 tasks, which no board will rate; about 12 calls" in run(
        "train_team", path, "--estimate"
    )
    assert not (mock.requests or Board.objects.exists() or Task.objects.exists())
    run("train_team", path)
    assert len(mock.requests) == 12


def test_tasks_from_another_set_are_never_rated_even_if_added_later(tmp_path, mock):
    path, other = write(tmp_path, mock.url), write_tasks(tmp_path / "other.jsonl", range(10, 20))
    run("train_team", path, "--tasks", other)
    assert asked_about(mock.requests) == set(range(14, 20))
    board = Board.objects.get()
    before = fresh_tasks(board)
    run("import_tasks", other, "--name", board.task_set.slug)
    assert len(before) == 11 and fresh_tasks(board) == before


def test_tasks_that_were_rated_are_not_trained_on(tmp_path, mock):
    path = write(tmp_path, mock.url, 24)
    play(path)
    rated = asked_about(mock.requests)
    mock.requests.clear()
    run("train_team", path)
    assert len(asked_about(mock.requests) - rated) == len(asked_about(mock.requests)) == 8
    assert {row["version"] for row in play(path).values()} == {1, 2}
    trained = {task for r in Round.objects.filter(purpose="training") for task in r.task_ids}
    assert trained.isdisjoint(drawn_by(Board.objects.all()))


def test_an_outage_stalls_training_and_a_rerun_resumes_it(tmp_path, mock, impatient):
    path = write(tmp_path, mock.url)
    mock.respond = lambda body: error(401) if body["model"] == "large" else respond(body)
    with pytest.raises(CommandError, match="team in training is stalled"):
        run("train_team", path)
    assert Agent.objects.get(name="team").version == 1
    mock.respond = respond
    assert "12 drafts" in run("train_team", path)
    assert sum(body["model"] == "small" for body in mock.requests) == 6


def test_training_pauses_at_its_budget(tmp_path, mock):
    path = write(tmp_path, mock.url, 60, [team(mock.url)])
    with pytest.raises(CommandError, match="reached its --budget"):
        run("train_team", path, "--budget", 0.001)
    assert len(mock.requests) < 100


def test_a_team_from_the_form_keeps_its_keys_in_the_trained_version(
    tmp_path, mock, settings, django_user_model
):
    settings.ENDPOINT_HOSTS = frozenset({"127.0.0.1"})
    run("train_team", write(tmp_path, mock.url), "--count", 3)
    owner = django_user_model.objects.create(username="owner")
    entered = Agent.objects.get(name="team", version=2)
    entered.endpoints.update(owner=owner, sealed_key=keys.seal("sk-team"))
    Agent.objects.filter(id=entered.id).update(owner=owner, scope="")
    run("train_team", "--board", "news", "--agent", "team", "--count", 4)
    trained = Agent.objects.get(name="team", state="approved")
    assert (trained.version, trained.owner) == (3, owner)
    assert [keys.unseal(each.sealed_key) for each in trained.team] == ["sk-team"] * 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--agent", "large"], "no team named 'large'"),
        (["--count", "1"], "--count must be"),
        (["--budget", "nan"], "--budget must be"),
        (["--tasks", "nowhere"], "neither a file in .* nor a task set"),
    ],
)
def test_bad_input_changes_nothing(tmp_path, flags, message):
    with pytest.raises(CommandError, match=message):
        run("train_team", write(tmp_path, "http://127.0.0.1:9/v1"), *flags)
    assert not Board.objects.exists()


def test_a_member_that_is_down_is_worked_around_and_every_call_is_charged(
    tmp_path, mock, impatient
):
    mock.respond = lambda body: error(401) if body["model"] == "small" else respond(body)
    with MockEndpoint(respond) as rival:
        row = play(write(tmp_path, rival.url, agents=[team(mock.url)]))["team"]
    answered = [body for body in mock.requests if body["model"] == "large"]
    assert row["answer_rate"] == 1 and len(answered) < len(mock.requests)
    assert (row["calls"] * 8, row["tokens"] * 8) == (len(answered), mock.tokens)


@pytest.mark.parametrize("recovers", ["small", "large"])
def test_a_team_with_every_member_down_stalls_until_any_is_back(
    tmp_path, mock, impatient, recovers
):
    with MockEndpoint(lambda body: error(401)) as members:
        path = write(tmp_path, mock.url, agents=[team(members.url)])
        with pytest.raises(CommandError, match="team is stalled"):
            play(path)
        assert Job.objects.get(agent__name="team").state == "stalled"
        members.respond = lambda body: respond(body) if body["model"] == recovers else error(401)
        assert play(path)["team"]["answer_rate"] == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"team": [{"url": "http://127.0.0.1:9", "model": "m"}]}, "takes 2 to 6 endpoints, not 1"),
        ({"team": [{"model": "m"}, {"model": "n"}]}, r"agents\[1\].team\[1\].url: is required"),
        ({"team": "small"}, r"agents\[1\].team: "),
        ({"strategy": "single"}, "takes one endpoint, not 2"),
        ({"key_env": "KEY"}, "give key_env for each member"),
        ({"options": {"domain": "law"}}, "options.domain: 'law' is not one of"),
    ],
)
def test_a_faulty_team_is_refused_by_its_key(tmp_path, change, message):
    url = "http://127.0.0.1:9/v1"
    with pytest.raises(CommandError, match=message):
        play(write(tmp_path, url, agents=[team(url) | change]))
