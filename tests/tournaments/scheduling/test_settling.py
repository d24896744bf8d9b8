from collections import Counter

import pytest
from django.core.management import CommandError
from django.utils import timezone

from matches.models import Board, Round, Run
from matches.rounds import fresh_tasks
from tests.support.managing import filled, submit
from tests.support.mock_endpoint import MockEndpoint, error
from tests.support.pages import text
from tests.support.playing import (
    number_in,
    play,
    standings,
    summariser,
    write_passages,
    write_tournament,
)
from tests.support.submitting import signed_in
from tournaments.files.tournament_file import TournamentFile, set_up
from tournaments.models import Tournament
from tournaments.queue.scheduler import sweep
from tournaments.scheduling import controls
from tournaments.worker.foreground import play_to_end
from tournaments.worker.loop import work

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("impatient")]


@pytest.fixture
def mock():
    """`mute` never answers, and `half` answers three passages in five."""

    def respond(body):
        model = body["model"]
        if model in mock.dead:
            return error(401)
        silent = model == "mute" or (model == "half" and (number_in(body) or 0) % 5 < 2)
        return "" if silent else summariser(body)

    with MockEndpoint(respond) as mock:
        mock.dead = set()
        yield mock


@pytest.fixture
def file(tmp_path, mock):
    write_passages(tmp_path / "passages.jsonl", 123)

    def write(*names, **keys):
        agents = [{"name": name, "url": mock.url} for name in names]
        return write_tournament(
            tmp_path, agents, **{"rounds": 12, "tasks_per_match": 10, "settle": 1} | keys
        )

    return write


@pytest.fixture
def calls(file, mock):
    def played(*names, **keys):
        mock.requests.clear()
        play(file(*names, **keys))
        return Counter(body["model"] for body in mock.requests if number_in(body) is not None)

    return played


def test_it_stops_at_a_clear_leader_and_gives_the_other_tasks_back(calls, client):
    made = calls("good", "half", "mute")
    assert made["mute"] <= made["half"] == made["good"] < 120
    assert [row["rank"] for row in standings("news").values()] == [1, 2, 3]
    assert len(fresh_tasks(Board.objects.get())) == 120 - made["good"]
    assert not (
        Round.objects.filter(over=False).exists() or Run.objects.exclude(state="done").exists()
    )
    page = text(client.get(Tournament.objects.get().get_absolute_url()))
    assert f"The first place is settled after {made['good'] // 10} of 12 rounds" in page
    assert calls("good", "half", "mute") == {}


@pytest.mark.parametrize("contenders_only", [True, False])
def test_twins_play_every_round_and_an_outsider_only_if_asked(calls, contenders_only):
    made = calls("a", "b", "mute", rounds=6, beta=0, contenders_only=contenders_only)
    assert (made["a"], made["b"], made["mute"] < 60) == (60, 60, contenders_only)
    assert "not settled after 6 of 6" in Tournament.objects.get().outcome


def test_an_added_outsider_plays_only_until_it_is_out_and_dropping_the_rule_plays_the_rest(calls):
    calls("a", "b", rounds=6, beta=0)
    made = calls("a", "b", "mute", rounds=6, beta=0)
    assert made.keys() == {"mute"}
    assert 0 < made["mute"] < 60
    assert calls("a", "b", "mute", rounds=6, beta=0, settle=None) == {"mute": 60 - made["mute"]}


def test_the_end_waits_for_a_stalled_entrant_which_can_still_win(calls, mock):
    mock.dead.add("good")
    with pytest.raises(CommandError, match="good is stalled"):
        calls("good", "half", "mute")
    assert Run.objects.filter(agent__name="half", state="done").count() > 1
    assert not Round.objects.filter(over=True).exists()
    mock.dead.clear()
    calls("good", "half", "mute")
    assert standings("news")["good"]["rank"] == 1


def test_at_the_deadline_it_ends_without_the_stalled_entrant(calls, mock):
    mock.dead.add("dead")
    with pytest.raises(CommandError):
        calls("good", "mute", "dead")
    Tournament.objects.update(deadline=timezone.now())
    sweep()
    assert Tournament.objects.get().state == "finished"
    assert Round.objects.count() == Run.objects.filter(agent__name="good").count() < 12


def test_cancelling_gives_back_the_rounds_that_nobody_was_sent(file, tmp_path):
    tournament, _ = set_up(TournamentFile.read(file("a", "b")), tmp_path)
    work(until=lambda: Run.objects.filter(state="done").count() >= 2)
    controls.cancel(tournament, signed_in("admin").user)
    sweep()
    assert 1 <= Round.objects.count() <= 2
    assert not Run.objects.filter(state="open").exists()


def test_it_is_scheduled_from_the_page(calls):
    calls("good", "mute", rounds=1, settle=None)
    staff, url = signed_in("admin", is_staff=True), "/manage/schedule/news/"
    assert "give from 1 to 1 places" in text(submit(staff, url, settle=2))
    estimate = submit(staff, url, settle=1, rounds=11)
    assert "These figures are the most" in text(estimate)
    key = estimate.context["confirmation"]["key"].value()
    staff.post(url, filled(estimate.context["form"], key=key))
    play_to_end(tournament := Tournament.objects.get(settle=1))
    assert tournament.rounds.count() < 11
    assert "is settled" in tournament.outcome


@pytest.mark.parametrize(
    "keys", [{"vision": True}, {"players_per_match": 3}, {"settle": 3}, {"settle": 0}]
)
def test_what_cannot_be_settled_is_refused(calls, mock, keys):
    with pytest.raises(CommandError, match="settle: "):
        calls("a", "b", "c", **keys)
    assert not mock.requests
