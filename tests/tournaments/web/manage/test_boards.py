import pytest

from matches.detector_versions import DetectorSpec
from matches.models import Board
from roster.errors import Refused
from roster.keys import unseal
from tests.support.boards import add_round, make_tournament, measures
from tests.support.managing import filled, logged, make_agent, press, submit
from tests.support.pages import text
from tournaments.scheduling import recurrences, round_robin
from tournaments.scheduling.board_copy import copy_board
from tournaments.site import administration

NEW = "/manage/new-board/"
JUDGE = {"detector": "judge", "judge_url": "https://llm.example.com", "judge_model": "big"}


def test_a_board_gets_every_rule(staff, task_set):
    rules = {"detector": "lexical", "tasks_per_match": 5, "review_budget": 0, "vision": "score"}
    rules |= {"players_per_match": 3, "call_seconds": 7.5, "alpha": 2, "beta": 0}
    submit(staff, NEW, slug="new", **rules)
    made = Board.objects.get(slug="new", task_set=task_set)
    assert {key: getattr(made, key) for key in rules} == rules
    assert logged() == ["Made the board new."]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tasks_per_match": 0}, "greater than or equal to 1"),
        ({"players_per_match": 17}, "less than or equal to 16"),
        ({"call_seconds": "inf"}, "Enter a number"),
        ({"alpha": 0, "beta": 0}, "both"),
        ({"slug": "news"}, "already a board named news"),
        ({"kind": "qa"}, "each needs a question"),
        ({"detector": "reference"}, "not summaries"),
        ({"detector": "judge"}, "judge.url: is required"),
        (JUDGE | {"judge_url": "https://127.0.0.1"}, "not on the public internet"),
        (JUDGE | {"rubric": "Clarity"}, "must end with = and a weight"),
        (JUDGE | {"rubric": "Clarity = -1"}, "must be a number above 0"),
    ],
)
def test_bad_rules_are_explained_and_make_nothing(staff, board, change, cause):
    response = submit(staff, NEW, **{"slug": "new", "detector": "lexical"} | change)
    assert cause in text(response)
    assert Board.objects.count() == 1


def test_a_judge_and_its_rubric_carry_into_the_next_season(staff, task_set):
    rubric = "Says x = y = 3\nIs brief = 0,5"
    made = submit(staff, NEW, slug="one", judge_key="sk-secret", rubric=rubric, **JUDGE)
    submit(staff, "/manage/boards/one/next/", slug="two")
    one, two = Board.objects.order_by("id")
    assert two.version.options == {"rubric": {"Says x = y": 3, "Is brief": 0.5}}
    assert (two.judge.url, two.detector_version) == (one.judge.url, one.detector_version)
    assert unseal(two.judge.sealed_key) == "sk-secret"
    assert "sk-secret" not in made.text
    press(staff, "judge-key", "two", key="sk-newer")
    assert unseal(Board.objects.get(slug="two").judge.sealed_key) == "sk-newer"


def test_the_next_season_closes_the_last_and_keeps_its_rules_and_agents(staff, admin, board):
    veteran = make_agent("veteran", scope="news")
    make_agent("stranger", scope="elsewhere")
    recurrences.repeat(board, admin, cron="0 9 * * *", zone="UTC", rounds=1)
    Board.objects.update(catch_up_budget=2)
    submit(staff, "/manage/boards/news/next/", slug="news-2")
    season = Board.objects.get(previous=board, previous__closed=True, tasks_per_match=4)
    assert season.catch_up_budget == 2
    assert board.recurrences.get().next_at is None
    assert list(round_robin.eligible(season)) == [veteran]
    successor = make_agent("veteran", scope="news-2")
    assert list(round_robin.eligible(season)) == [successor]


def test_a_board_in_play_neither_closes_nor_gets_a_next_season(staff, board, agents):
    round_robin.schedule(board, agents, 1, seed=0)
    assert "has not ended" in text(press(staff, "close-board", "news"))
    assert "has not ended" in text(submit(staff, "/manage/boards/news/next/", slug="news-2"))
    assert list(Board.objects.values_list("closed", flat=True)) == [False]


def test_a_closed_board_is_marked_for_visitors(staff, client, board):
    assert "cannot be undone" in text(staff.get("/manage/boards/news/close/"))
    assert "Closed" not in text(client.get("/boards/"))
    press(staff, "close-board", "news")
    for url in ("/boards/", "/boards/news/"):
        assert "news Closed" in text(client.get(url))
    assert "No open board" in text(staff.get("/manage/schedule/"))


def test_a_board_has_one_next_season_whatever_copies_it_has(staff, admin, board):
    add_round(board, {"a": measures(1)}, tournament=make_tournament(board))
    copy_board(board, "copy", DetectorSpec("lexical"))
    form = staff.get("/manage/boards/news/next/").context["form"]
    staff.post("/manage/boards/news/next/", filled(form, slug="second"))
    assert "Next season: second" in text(staff.get("/manage/boards/news/"))
    assert staff.post("/manage/boards/news/next/", filled(form, slug="third")).status_code == 302
    with pytest.raises(Refused, match="already has a next season, second"):
        administration.make_board("third", board.task_set, admin, previous=board)
    assert not Board.objects.filter(slug="third").exists()


def test_a_set_of_questions_is_offered_a_board_of_questions(staff, task_set):
    def offered():
        return staff.get("/manage/new-board/", {"tasks": task_set.slug}).context["form"]["kind"]

    assert offered().value() != "qa"
    task_set.tasks.update(question="Which harbour?")
    assert offered().value() == "qa"
