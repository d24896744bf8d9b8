from threading import Event

import numpy as np
import pytest
from openskill.models import BradleyTerryFull

from benchmarks.ratings_worlds import World
from leaderboard.analysis.history import history
from leaderboard.standings import skill
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
from matches.scoring import Weights
from tests.support.boards import add_round, make_board, make_tournament, measures

pytestmark = pytest.mark.django_db
OPENSKILL = StandingsQuery(system="openskill")


def ratings(board, view=OPENSKILL):
    return {row.agent: (row.mu, row.sigma) for row in standings(board, view).rows}


def test_it_is_the_package_s_rating_round_by_round():
    board, model = make_board(), BradleyTerryFull(tau=0)
    teams = [[model.rating()], [model.rating()]]
    for h, ranks in ((0.9, [1, 2]), (0.5, [1, 1]), (0.1, [2, 1])):
        add_round(board, {"a": measures(h), "b": measures(0.5)})
        teams = model.rate(teams, ranks=ranks)
    expected = [pytest.approx((one.mu, one.sigma)) for (one,) in teams]
    assert list(ratings(board).items()) == [("b", expected[1]), ("a", expected[0])]


def test_it_follows_the_weights():
    board = make_board()
    add_round(board, {"dear": measures(0.9, tokens=900), "lean": measures(0.8)})
    assert list(ratings(board)) == ["dear", "lean"]
    rows = standings(board, StandingsQuery(Weights(1, 1), "openskill")).rows
    assert [(row.agent, row.places_gained) for row in rows] == [("lean", 1), ("dear", -1)]


def test_database_ids_do_not_affect_it():
    rng, one, other = np.random.default_rng(0), make_board("one"), make_board("other")
    for runs in World.random(6, rng).play(3, 4, rng):
        named = list(zip("abcdef", runs, strict=True))
        add_round(one, dict(named))
        add_round(other, dict(reversed(named)))
    assert ratings(one) == ratings(other)


def test_a_provisional_agent_does_not_move_the_field():
    board = make_board()
    add_round(board, {"a": measures(0.9), "b": measures(0.7), "c": measures(0.5)})
    before = ratings(board)
    add_round(board, {"a": measures(0.9), "late": measures(1)})
    after = ratings(board)
    assert after.pop("late")[0] > 25
    assert after == before


def test_history_has_a_point_for_each_tournament_since_joining():
    board = make_board()
    for name, agents in (("Spring", "ab"), ("Summer", "abc")):
        tournament = make_tournament(board, name)
        for _ in range(2):
            runs = {agent: measures(1 - i / 10) for i, agent in enumerate(agents)}
            add_round(board, runs, tournament=tournament)
    past, rows = history(board, StandingsQuery()), standings(board, OPENSKILL).rows
    assert past.labels == ["Spring", "Summer"]
    assert [[p.step for p in past.points[row.agent_id]] for row in rows] == [[0, 1], [0, 1], [1]]
    assert [past.points[row.agent_id][-1].mu for row in rows] == [row.mu for row in rows]


def test_a_large_board_answers_with_elo_until_it_is_ready(monkeypatch):
    board, release, rate = make_board(), Event(), skill.online.rate
    add_round(board, {"a": measures(0.9), "b": measures(0.7)})
    monkeypatch.setattr(skill, "INLINE_PAIRS", 0)
    monkeypatch.setattr(skill.online, "rate", lambda *args: release.wait() and rate(*args))
    early = standings(board, OPENSKILL)
    assert (early.ready, early.rows[0].rank, early.rows[0].mu) == (False, 1, None)
    assert history(board, StandingsQuery()) is None
    release.set()
    assert standings(board, OPENSKILL, wait=30).rows[0].mu > 25
    assert standings(board, OPENSKILL).ready
