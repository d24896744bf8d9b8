import json

import pytest
from django.core.management import CommandError
from django.utils import timezone

from leaderboard.export import results_file
from matches import scoring
from matches.models import Board, Round, Scorecard, Task, TaskSet, restamp
from roster.models import Agent
from tests.support.boards import add_round, make_board, measures
from tests.support.mock_endpoint import MockEndpoint, completion, error
from tests.support.pages import trio
from tests.support.playing import (
    number_in,
    play,
    run,
    standings,
    summariser,
    summary,
    write_tournament,
)
from tournaments.models import Tournament
from tournaments.queue.scheduler import sweep

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]
VIEWS = [
    ("--beta", "0"),
    ("--beta", "0.3", "--system", "openskill"),
    ("--alpha", "0", "--beta", "1", "--retired", "--unverified"),
]


def respond(body):
    number = number_in(body) or 0
    if body["model"] == "down":
        return error(401)
    if body["model"] == "=uneven":
        return completion("IDK" if number % 4 == 0 else summary(number, number % 2), usage=None)
    return summariser(body)


@pytest.fixture
def played(tmp_path, request):
    """A board with a stalled agent, a retired one and a withdrawn task, its rounds not over."""
    with MockEndpoint(respond) as mock, pytest.raises(CommandError, match="down is stalled"):
        agents = [{"name": n, "url": mock.url} for n in ("a", "=uneven", "sloppy", "down")]
        agents[0] |= {"input_price": 1, "output_price": 3}
        play(write_tournament(tmp_path, agents, **getattr(request, "param", {})))
    Agent.objects.get(name="sloppy").move_to("retired")
    Task.objects.filter(id=Round.objects.first().task_ids[1]).update(withdrawn=True)
    restamp(Board.objects.get().id)


def pass_the_deadline():
    Tournament.objects.update(deadline=timezone.now())
    sweep()


def assert_copy_is_alike(path, slug):
    path.write_text(run("export_results", "--board", "news", "--format", path.suffix[1:]))
    run("import_results", path, "--board", slug)
    for view in VIEWS:
        original, copy = (list(standings(b, *view).values()) for b in ("news", slug))
        assert [pytest.approx(portable(row)) for row in original] == list(map(portable, copy))


def portable(row):
    """A file does not name its detector, so a copy cannot weigh a lead against its error."""
    return row | {"agent_id": 0, "certainty": row["certainty"] == "chance"}


@pytest.mark.parametrize("played", [{}, {"vision": True}, {"players_per_match": 3}], indirect=True)
def test_an_export_gives_back_the_same_standings(played, tmp_path):
    assert_copy_is_alike(tmp_path / "live.jsonl", "live")
    pass_the_deadline()
    assert_copy_is_alike(tmp_path / "ended.csv", "ended")
    assert "'=uneven" in (tmp_path / "ended.csv").read_text()


def test_tasks_and_answers_show_only_once_a_public_round_is_over(played):
    def shown(*flags):
        rows = map(json.loads, run("export_results", "--board", "news", *flags).splitlines())
        return any(row.get("text") or row["task"].startswith("p") for row in rows)

    assert not shown("--private")
    pass_the_deadline()
    assert shown()
    TaskSet.objects.update(public=False)
    assert (shown(), shown("--private")) == (False, True)


def test_a_run_in_play_is_open_until_it_is_missed(played):
    def states():
        rows = map(json.loads, run("export_results", "--board", "news").splitlines())
        return {row.get("state") for row in rows} - {None}

    assert states() == {"open"}
    pass_the_deadline()
    assert states() == {"missed"}


def test_a_round_that_was_missed_and_then_caught_up_on_is_exported_once(tmp_path):
    round_ = trio().rounds.get()
    round_.runs.create(agent=Agent.objects.get(name="weak"), state="missed")
    assert_copy_is_alike(tmp_path / "caught-up.jsonl", "copy")


@pytest.mark.parametrize("rows_at_once", [1, 5_000])
def test_each_row_has_its_own_answer_whatever_the_order_of_the_tasks(monkeypatch, rows_at_once):
    monkeypatch.setattr(results_file, "ROWS_AT_ONCE", rows_at_once)
    board = make_board()
    runs = {"a": measures([0.1, 0.2, 0.3], 3), "b": measures([0.4, 0, 0.6], 3, valid=[1, 0, 1])}
    round_ = add_round(board, runs)
    round_.task_ids.reverse()
    round_.save()
    for card in Scorecard.objects.all():
        card.measures = scoring.pack(scoring.unpack(card.measures)[::-1])
        card.save()
    rows = list(map(json.loads, run("export_results", "--board", "news").splitlines()))
    assert [row["text"] for row in rows] == [
        f"Answer of {r['agent']} to {r['task']}." for r in rows
    ]
    assert [row["h"] for row in rows] == [0.3, 0.2, 0.1, 0.6, 0, 0.4]
    assert [row["reason"] for row in rows] == ["", "", "", "", "It is invalid.", ""]
