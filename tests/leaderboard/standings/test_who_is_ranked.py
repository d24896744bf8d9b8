"""Agents that die, leave or retire cost no other its rank, and uneven play is evened out."""

import numpy as np
import pytest

from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
from matches.models import restamp
from matches.scoring import Weights
from tests.support.boards import add_round, make_board, make_tournament, measures
from tests.support.pages import change_agent

pytestmark = pytest.mark.django_db


@pytest.fixture
def board():
    return make_board()


def tournament(board, rounds=1, **h):
    held = make_tournament(board)
    for _ in range(rounds):
        last = add_round(board, {name: measures(x) for name, x in h.items()}, tournament=held)
    return last


def column(board, name, **query):
    return {r.agent: getattr(r, name) for r in standings(board, StandingsQuery(**query)).rows}


def miss(round_, *names):
    round_.runs.filter(agent__name__in=names).update(state="missed")
    restamp(round_.board_id, [round_.id])


def test_newcomers_are_ranked_without_meeting_the_dead(board):
    field = {"a": 0.8, "b": 0.7, "c": 0.6, "dead": 0.5, "gone": 0.4}
    tournament(board, 8, **field)
    miss(tournament(board, **field, first=0.9), "dead", "gone")
    miss(tournament(board, **field, first=0.9, second=0.75), "dead", "gone")
    assert list(column(board, "rank").items())[:3] == [("first", 1), ("a", 2), ("second", 3)]


def test_those_left_out_of_a_tournament_cost_its_newcomers_no_rank(board):
    stay = {f"stays-{n}": 0.5 + n / 100 for n in range(5)}
    tournament(board, **stay, x=0.3, y=0.2, z=0.1)
    tournament(board, **stay, best=0.9, other=0.45)
    ranks = column(board, "rank")
    assert ranks["best"] == 1 and None not in ranks.values()


def test_within_a_tournament_all_must_meet_but_the_dead(board):
    held = make_tournament(board)
    add_round(board, {n: measures(0.5) for n in "abc"}, tournament=held)
    last = add_round(board, {n: measures(0.5) for n in ("a", "b", "c", "late")}, tournament=held)
    last.runs.filter(agent__name="c").update(state="open")
    assert sum(rank is None for rank in column(board, "rank").values()) == 1
    miss(last, "c")
    assert column(board, "rank")["late"] == 1


def test_a_retired_version_keeps_its_rank_beside_the_one_before(board):
    tournament(board, v1=0.6, a=0.7, b=0.5)
    tournament(board, v2=0.9, a=0.7, b=0.5)
    for name in ("v1", "v2"):
        change_agent(board, name, state="retired")
    assert column(board, "rank", retired=True) == {"v2": 1, "a": 2, "v1": 3, "b": 4}


@pytest.mark.parametrize("system", ["elo", "openskill"])
def test_agents_that_met_only_a_retired_one_stay_ranked(board, system):
    tournament(board, a=0.9, link=0.7)
    tournament(board, link=0.7, b=0.5)
    change_agent(board, "link", state="retired")
    assert column(board, "rank", system=system) == {"a": 1, "b": 2}


def test_h_is_evened_out_for_rounds_that_an_agent_did_not_play(board):
    tournament(board, steady=0.9, early=0.8)
    tournament(board, steady=0.5, late=0.45, broken=0)
    add_round(board, {"x": measures(0.3), "y": measures(0.2)})
    board.rounds.get(name="2").runs.filter(agent__name="broken").update(state="dropped")
    assert column(board, "mean_h") == pytest.approx(
        {"steady": 0.7, "late": 0.65, "early": 0.6, "x": 0.3, "y": 0.2}
    )


def test_a_forfeit_does_not_make_its_round_look_hard(board):
    add_round(board, {"a": measures(0.8), "early": measures(0.7), "flaky": measures(0.8)})
    add_round(board, {"a": measures(0.8), "late": measures(0.7), "flaky": measures(0, valid=0)})
    expected = {"a": 0.8, "early": 0.7, "late": 0.7, "flaky": 0.4}
    assert column(board, "mean_h") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_through_comings_and_goings_the_live_are_ranked_and_q_adds_up(board, seed):
    rng, live = np.random.default_rng(seed), [f"agent-{n}" for n in range(4)]
    for week in range(12):
        live.append(f"agent-{4 + week}")
        runs = {name: measures(rng.random(4), tokens=rng.uniform(1, 9, 4)) for name in live}
        round_ = add_round(board, runs, tournament=make_tournament(board))
        leaver, fate = live.pop(rng.integers(len(live) - 1)), rng.integers(3)
        if fate == 0:
            miss(round_, leaver)
        elif fate == 1:
            change_agent(board, leaver, state="retired")
        rows = {r.agent: r for r in standings(board, StandingsQuery(Weights(2, 0.3))).rows}
        assert all(rows[name].rank for name in live)
        for row in (row for row in rows.values() if row.elo is not None):
            assert row.mean_q == pytest.approx(2 * row.mean_h - 0.3 * row.mean_p, abs=1e-12)
