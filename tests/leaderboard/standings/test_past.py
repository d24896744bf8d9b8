"""The standings as of a finished tournament."""

import io
import json

import pytest
from django.core.management import call_command
from django.utils import timezone

from matches.models import Board, Run, Task, restamp
from matches.tasks.sets import set_withdrawn
from tests.support.boards import add_round, make_board, make_tournament, measures
from tests.support.pages import HTMX, LEAN, WEAK, change_agent, listed, trio
from tournaments.scheduling import controls

pytestmark = pytest.mark.django_db
API = "/api/v1/boards/news/standings"


@pytest.fixture
def first():
    board = make_board()
    tournament = make_tournament(board, "Spring")
    trio(board, tournament=tournament)
    return tournament


def rows(client, **query):
    return client.get(API, query).json()["standings"]


@pytest.mark.parametrize("system", ["elo", "openskill"])
def test_later_play_misses_and_retirements_change_nothing(client, first, system):
    board, then = first.board, rows(client, system=system)
    runs = {"weak": measures(1), "lean": LEAN, "new": WEAK}
    later = add_round(board, runs, tournament=make_tournament(board))
    later.runs.filter(agent__name="lean").update(state=Run.State.MISSED)
    change_agent(board, "thorough", state="retired", state_since=timezone.now())
    assert rows(client, system=system) != then
    assert rows(client, system=system, as_of=first.id) == then


def test_an_agent_retired_before_stays_retired(client, first):
    change_agent(first.board, "weak", state="retired", state_since=first.starts.replace(year=2000))
    assert [row["agent"] for row in rows(client, as_of=first.id)] == ["thorough", "lean"]


def test_of_an_overlapping_tournament_only_the_runs_finished_by_then_count(client, first):
    other = make_tournament(first.board, state="running")
    round_ = add_round(first.board, {"lean": LEAN, "weak": WEAK, "late": WEAK}, tournament=other)
    round_.runs.update(finished=first.finished)
    round_.runs.filter(agent__name="late").update(finished=timezone.now())
    restamp(first.board_id, [round_.id])
    tasks = {row["agent"]: row["tasks"] for row in rows(client, as_of=first.id)}
    assert tasks == {"thorough": 4, "lean": 8, "weak": 8}


def test_the_page_its_file_and_the_command_agree_with_the_api(client, first):
    add_round(first.board, {"new": LEAN, "weak": WEAK}, tournament=make_tournament(first.board))
    path, out = f"/boards/news/as-of/{first.id}/", io.StringIO()
    assert path in client.get(first.get_absolute_url()).text
    page = client.get(path, {"beta": 0.1})
    assert listed(page) == ["lean", "thorough", "weak"]
    assert f"standings.json?alpha=1&amp;beta=0.1&amp;as_of={first.id}" in page.text
    call_command("standings", board="news", as_of=first.id, format="json", stdout=out)
    file = client.get("/boards/news/standings.json", {"as_of": first.id}).getvalue()
    assert json.loads(out.getvalue())["standings"] == json.loads(file)
    assert json.loads(file) == rows(client, as_of=first.id)


def test_moving_the_weights_swaps_only_the_results(client, first):
    fragment = client.get(f"/boards/news/as-of/{first.id}/", {"beta": 0.1}, headers=HTMX)
    assert listed(fragment)[0] == "lean"
    assert "hx-swap-oob" not in fragment.text


def test_an_imported_agent_retires_after_its_last_run(client, first):
    board = first.board
    second = make_tournament(board)
    add_round(board, {"lean": LEAN, "weak": WEAK}, tournament=second)
    Board.objects.update(imported=True)
    change_agent(board, "thorough", state="retired", state_since=first.starts.replace(year=2000))
    assert [len(rows(client, as_of=each.id)) for each in (first, second)] == [3, 2]


def test_only_a_finished_tournament_of_this_board_has_one(client, first):
    for other in (make_tournament(first.board, state="running"), make_tournament(make_board("b"))):
        assert client.get(f"/boards/news/as-of/{other.id}/").status_code == 404
        assert client.get(API, {"as_of": other.id}).status_code == 400


def test_a_permanent_link_says_when_it_was_corrected(client, first, admin_user):
    board, second = first.board, make_tournament(first.board, "Summer")
    later = add_round(board, {"lean": LEAN, "weak": WEAK}, tournament=second)
    links = [f"/boards/news/as-of/{each.id}/" for each in (first, second)]

    def corrected():
        return ["were corrected on" in client.get(link).text for link in links]

    assert corrected() == [False, False]
    set_withdrawn(Task.objects.get(id=later.task_ids[0]), True)
    assert corrected() == [False, True]
    controls.void(first, admin_user)
    assert corrected() == [True, True]
    found = client.get(API, {"as_of": second.id}).json()["corrections"]
    assert [each["what"] for each in found] == ["A task was withdrawn", "Spring was made void"]
    assert found[1]["at"] == first.voided.isoformat()
    third = make_tournament(board, "Autumn")
    assert client.get(API, {"as_of": third.id}).json()["corrections"] == []
