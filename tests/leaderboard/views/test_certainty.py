"""No page calls a lead sure unless it exceeds the detector's own error."""

import numpy as np
import pytest

from leaderboard.standings import detector
from matches.accuracy import Accuracy
from tests.support.boards import add_round, make_board, measures
from tests.support.pages import agent_id, text
from tests.support.playing import run

pytestmark = pytest.mark.django_db


def lead_of(gap, error, monkeypatch, name="default"):
    accuracy = None if error is None else Accuracy(0.76, 46, 40, error)
    monkeypatch.setattr(detector, "measured", lambda *_: accuracy)
    board, noise = make_board(detector=name), np.random.default_rng(0).normal(0, 0.01, 40)
    dear, cheap = (
        measures(0.8 + gap + noise - noise.mean(), 40, usd=0.063),
        measures(0.8, 40, usd=0.013),
    )
    add_round(board, {"dear": dear, "cheap": cheap})


@pytest.mark.parametrize("alpha", [1, 10])
@pytest.mark.parametrize(
    ("gap", "error", "certainty", "lead", "place", "badge", "pick"),
    [
        (0.1, 0.05, "sure", "A sure lead", "a sure place", "Beyond chance +", "dear"),
        (
            0.03,
            0.05,
            "within-error",
            "Not a sure lead",
            "within the detector's error",
            "Within the detector's error",
            "cheap",
        ),
        (
            0.03,
            None,
            "by-detector",
            "lead by this detector",
            "clear by this detector",
            "Beyond chance, by this detector",
            "dear",
        ),
        (0.001, 0.0001, "chance", "Not a sure lead", "could be 1 to 2", "Could be chance", "cheap"),
    ],
)
def test_the_words_follow_the_draw_and_the_error(
    client, monkeypatch, alpha, gap, error, certainty, lead, place, badge, pick
):
    lead_of(gap, error, monkeypatch)

    def get(path):
        return client.get(path.replace("BOARD", "boards/news"), {"alpha": alpha})

    assert lead in text(get("/BOARD/"))
    assert place in text(get(f"/BOARD/agents/{agent_id('dear')}/"))
    assert text(get("/BOARD/compare/")).count(badge) == 2
    assert f"Choose {pick}" in text(get("/BOARD/choose/"))
    assert [row["certainty"] for row in get("/BOARD/compare.json").json()] == [certainty] * 2
    table = get("/api/v1/BOARD/standings").json()
    assert [row["certainty"] for row in table["standings"]] == [certainty] * 2
    assert (table["detector"]["accuracy"] or {}).get("error") == error


def test_a_board_shows_its_detectors_agreement_and_warns_off_lexical(client, monkeypatch):
    lead_of(0.03, 0.05, monkeypatch, "lexical")
    for shown in (text(client.get("/")), " ".join(run("standings", "--board", "news").split())):
        assert "not to rank" in shown and "correlation of 0.76" in shown and "under 0.050" in shown
    assert "$6,300 a month" in text(client.get("/boards/news/choose/"))
