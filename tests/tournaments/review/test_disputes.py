"""Disputes, and the rulings that replace an H."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
from matches.cases import Verdict
from matches.detector_versions import DetectorSpec
from matches.models import Answer, Dispute, Ruling, Score, TaskSet
from matches.runs import store_scores
from roster.errors import Refused
from tests.support.boards import add_round, measures
from tests.support.managing import press
from tests.support.pages import match_url, text
from tests.support.playing import run
from tests.support.reviewing import answers_of, browser_of, call, two_agents, user
from tournaments.models import Tournament
from tournaments.review import disputes
from tournaments.scheduling.board_copy import copy_board


@pytest.fixture
def board(db):
    return two_agents(tasks=4)


@pytest.fixture
def answer(board):
    return answers_of("careful")[1]


def row_of(board, name="careful"):
    return next(r for r in standings(board, StandingsQuery(board.weights)).rows if r.agent == name)


def correct(answer, h=0.375, reason="It misdates the vote."):
    return disputes.rule(answer, user("admin"), "corrected", reason, h)


def score_again(board, version, h):
    for each in board.rounds.get().runs.all():
        store_scores(version, {each.id: dict.fromkeys(each.round.task_ids, Verdict(h))})
    board.rank_by(version)


def test_a_dispute_leads_to_a_ruling_that_shows_everywhere_and_can_be_undone(client, board, answer):
    owner, admin = browser_of("owner"), browser_of("admin")
    match = match_url(board.rounds.get(), "careful", "careless")
    assert owner.get(match).text.count("Dispute this score") == 4
    assert row_of(board).mean_h == 0.875
    said = press(owner, "dispute", answer.id, grounds="<b>Every word is there.")
    assert "It stands until an admin rules." in text(said)
    assert "<b>Every word is there." in text(admin.get("/manage/"))
    assert "Every word" not in client.get(f"/answers/{answer.id}/").text

    press(admin, "rule", answer.id, kind="corrected", h="0.375", reason="<i>It misdates the vote.")
    assert "Disputed scores" not in admin.get("/manage/").text
    assert (row_of(board).mean_h, row_of(board).corrections) == (0.75, 1)
    assert row_of(board, "careless").corrections == 0
    assert "1 correction" in text(client.get("/boards/news/"))
    assert "H 0.375 An admin's ruling set this H. The detector gave 0.875" in text(
        client.get(match)
    )
    assert "H 0.875 → 0.375 <i>It misdates" in text(client.get("/boards/news/corrections/"))
    exported = map(json.loads, run("export_results", "--board", "news").splitlines())
    ruled = [(r["h"], r["detector_h"], r["ruling"]) for r in exported if "detector_h" in r]
    assert ruled == [(0.375, 0.875, "<i>It misdates the vote.")]

    press(admin, "rule", answer.id, kind="undone", reason="The date was right.")
    assert (row_of(board).mean_h, row_of(board).corrections) == (0.875, 0)
    log = client.get("/api/v1/boards/news/rulings").json()["items"]
    assert [(r["kind"], r["after"]) for r in log] == [("undone", 0.875), ("corrected", 0.375)]
    assert "detector_h" not in run("export_results", "--board", "news")


def test_a_permanent_link_says_that_it_was_corrected(client, board, answer):
    link = f"/boards/news/as-of/{Tournament.objects.get().id}/"
    correct(add_round(board, {"careful": measures(0.5)}).runs.get().answers.first())
    assert "were corrected" not in client.get(link).text
    correct(answer)
    page = client.get(link)
    assert "H was corrected from 0.875 to 0.375 for an answer of careful" in text(page)
    assert [(each["row"].mean_h, each["row"].corrections) for each in page.context["lines"]] == [
        (0.75, 1),
        (0.25, 0),
    ]


def test_a_ruling_holds_under_a_later_detector_and_undoing_it_gives_that_ones_score(board, answer):
    first = board.version
    correct(answer, 1)
    score_again(board, board.versions.create(name="other"), 0.5)
    assert row_of(board).mean_h == 0.625
    assert disputes.rule(answer, user("admin"), "undone", "A slip.").after == 0.5
    assert (row_of(board).mean_h, row_of(board.scored_by(first)).mean_h) == (0.5, 0.875)


def test_a_copy_of_the_board_keeps_its_corrections(board, answer):
    correct(answer, 1)
    copy = copy_board(board, "again", DetectorSpec("lexical"))
    score_again(copy, copy.version, 0.5)
    assert (row_of(copy).mean_h, row_of(copy).corrections) == (0.625, 1)


def test_a_ruling_above_zero_makes_an_invalid_answer_count(board):
    add_round(board, {"careful": measures(0, valid=0), "careless": measures(0.25)})
    rejected = answers_of("careful")[-1]
    correct(rejected, 1)
    assert row_of(board).answer_rate == 5 / 8
    shown = board.answers().get(id=rejected.id)
    assert (shown.valid, shown.reason, shown.detector_h) == (True, "", 0)
    assert not Score.objects.get(answer=rejected).valid
    disputes.rule(rejected, user("admin"), "undone", "It was copied after all.")
    assert row_of(board).answer_rate == 4 / 8


def test_an_owner_has_a_limit_that_time_restores(board, settings):
    settings.DISPUTES_PER_OWNER = 2

    def dispute(answer):
        return call("owner", "post", f"/answers/{answer.id}/dispute", grounds="Too low.")

    own = answers_of("careful")
    assert dispute(answers_of("careless")[0]).status_code == 404
    assert [dispute(each).status_code for each in own[:2]] == [201, 201]
    assert "disputed already" in dispute(own[0]).json()["detail"]
    assert "none left on news" in dispute(own[2]).json()["detail"]
    Dispute.objects.update(at=timezone.now() - timedelta(days=31))
    assert dispute(own[2]).status_code == 201
    call("admin", "post", f"/answers/{own[0].id}/rulings", kind="dismissed", reason="It stands.")
    waiting = call("admin", "get", "/manage/disputes").json()["items"]
    assert [each["answer_id"] for each in waiting] == [own[1].id, own[2].id]
    assert row_of(board).corrections == 0


def test_a_private_task_leaks_through_no_ruling(client, board, answer):
    TaskSet.objects.update(public=False)
    correct(answer, reason="The secret is misquoted.")
    pages = ("/boards/news/corrections/", "/api/v1/boards/news/rulings", f"/answers/{answer.id}/")
    for shown in [
        *(client.get(page).text for page in pages),
        run("export_results", "--board=news"),
    ]:
        assert "0.375" in shown
        assert not any(each in shown for each in ("secret", answer.text, answer.task.text))
    other = answers_of("careful")[0]
    assert press(browser_of("owner"), "dispute", other.id, grounds="Low.").status_code == 404


@pytest.mark.parametrize(
    ("ruling", "message"),
    [
        ({"kind": "corrected", "h": 1.5}, "from 0 to 1"),
        ({"kind": "corrected", "h": float("nan")}, "from 0 to 1"),
        ({"kind": "corrected"}, "needs the right H"),
        ({"kind": "corrected", "h": 1, "reason": " "}, "Give a reason"),
        ({"kind": "dismissed"}, "No dispute"),
        ({"kind": "undone"}, "nothing to undo"),
    ],
)
def test_a_refused_ruling_leaves_no_trace(answer, ruling, message):
    with pytest.raises(Refused, match=message):
        disputes.rule(answer, user("admin"), **{"reason": "Because."} | ruling)
    assert not Dispute.objects.exists()
    assert not Ruling.objects.exists()


def test_a_failed_call_has_no_score_to_correct(answer):
    Answer.objects.update(text="", failure="The call timed out.")
    answer.refresh_from_db()
    with pytest.raises(Refused, match="No answer was recorded"):
        correct(answer)
