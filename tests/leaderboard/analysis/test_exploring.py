"""The functions behind the charts and the compare, choose and agent pages."""

import math

import numpy as np
import pytest
from django.core.paginator import Paginator

from leaderboard.analysis.agent_matches import agent_matches
from leaderboard.analysis.choose import Needs, choose
from leaderboard.analysis.compare import compare
from leaderboard.analysis.frontier import frontier
from leaderboard.analysis.head_to_head import MatchRecord, head_to_head
from leaderboard.analysis.sensitivity import sensitivity
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
from matches.scoring import Weights
from roster.errors import Refused
from roster.models import Agent
from tests.support.boards import add_round, make_board, measures

pytestmark = pytest.mark.django_db
RUNS = {
    "large": measures(0.9, tokens=400, seconds=1, usd=0.01),
    "medium": measures(0.85, tokens=200, usd=0.002),
    "small": measures(0.7, tokens=100, usd=0.001),
}


@pytest.fixture
def board():
    board = make_board()
    add_round(board, RUNS)
    return board


def ids(*names):
    return [Agent.objects.get(name=name).id for name in names]


def rows_with(**extra):
    board = make_board()
    add_round(board, RUNS | extra)
    return standings(board, StandingsQuery()).rows


def test_the_frontier_leaves_out_the_dominated_the_unknown_and_the_failing():
    rows = rows_with(
        wasteful=measures(0.85, tokens=300, usd=0.003),
        unpriced=measures(1, tokens=900),
        failing=measures(0, valid=0, tokens=0, usd=0),
    )
    assert [row.agent for row in frontier(rows, "usd")] == ["small", "medium", "large"]
    assert [row.agent for row in frontier(rows, "tokens")][-2:] == ["large", "unpriced"]


def test_choosing_under_a_budget_and_a_latency_limit():
    rows = rows_with(slow=measures(1, seconds=9, usd=0.001), unpriced=measures(0.95))
    needs = Needs.from_params({"budget": "20", "latency": "2,5", "volume": "10,000"})
    choice = choose(rows, needs, lambda better, worse: "sure")
    assert choice.pick is choice.fits[0]
    assert [(o.row.agent, o.monthly_usd) for o in choice.fits] == [("medium", 20), ("small", 10)]
    assert [o.obstacle for o in choice.others] == ["too slow", "price unknown", "over budget"]
    assert [step.usd_per_point for step in choice.steps] == pytest.approx([10 / 15, 80 / 5])


@pytest.mark.parametrize(
    ("name", "typed", "read"),
    [
        ("budget", "$100", 100),
        ("budget", "1.234,50 $", 1234.5),
        ("budget", "0.125", 0.125),
        ("budget", "1.250k", 1250),
        ("volume", "100k", 1e5),
        ("volume", "2\u202f000 000", 2e6),
        ("volume", "500.000", 5e5),
        ("volume", "1,5M", 1.5e6),
        ("volume", "1e6", 1e6),
        ("latency", "2s", 2),
        ("latency", "1.500", 1.5),
        ("latency", "1,500 ms", 1.5),
    ],
)
def test_needs_are_read_as_people_type_them(name, typed, read):
    assert getattr(Needs.from_params({name: typed}), name) == read


@pytest.mark.parametrize(
    "query",
    [{"budget": "nan"}, {"budget": "2s"}, {"volume": "1.2.3"}, {"latency": "-1"}, {"volume": "0"}],
)
def test_impossible_needs_are_refused(query):
    with pytest.raises(Refused, match=next(iter(query))):
        Needs.from_params(query)


def test_the_lead_changes_at_the_break_evens(board):
    result = sensitivity(board, StandingsQuery())
    assert [lead.high for lead in result.leads] == pytest.approx([0.1, 0.3, math.inf])
    assert [lead.agent_ids for lead in result.leads] == [(id_,) for id_ in ids(*RUNS)]
    for step in (0, 17, -1):
        for row in standings(board, StandingsQuery(Weights(1, result.ratios[step]))).rows:
            assert result.elo[row.agent_id][step] == row.elo
            assert result.rank[row.agent_id][step] == row.rank


def test_an_empty_board_has_nothing_to_explore():
    board = make_board()
    assert sensitivity(board, StandingsQuery()).leads == []
    assert head_to_head(board, StandingsQuery(), [1], [2]).tolist() == [[[0, 0, 0]]]
    assert compare(board, StandingsQuery(), 1, [2]) == []
    assert list(agent_matches(board, StandingsQuery(), 1)) == []


def test_a_window_of_the_head_to_head_matrix(board):
    window = head_to_head(board, StandingsQuery(), ids("medium"), ids(*RUNS))
    assert window.tolist() == [[[0, 0, 1], [0, 0, 0], [1, 0, 0]]]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_comparison_from_either_side(sign):
    board, h = make_board(), np.array([0.9, 0.8, 0.7, 1.0])
    add_round(board, {"a": measures(h, tokens=[100, 300, 200, 200]), "b": measures(0.8)})
    a, b = ids("a", "b")
    own, rival = (a, b)[::sign]
    (result,) = compare(board, StandingsQuery(Weights(2, 0.1)), own, [rival, own])
    assert result.record == MatchRecord(*(1, 0, 0)[::sign])
    assert result.even_beta == pytest.approx(0.2)
    assert [(x.high, x.agent_ids) for x in result.leads] == [
        (pytest.approx(0.1), (a,)), (math.inf, (b,))
    ]  # fmt: skip
    assert result.tasks.h == pytest.approx(sign * (h - 0.8))
    assert result.q.mean == pytest.approx(sign * (2 * 0.05 - 0.1 * 0.5))


def test_several_comparisons_are_corrected(board):
    large, *others = ids(*RUNS)
    assert [c.h.confidence for c in compare(board, StandingsQuery(), large, others)] == [
        0.975,
        0.975,
    ]


def test_an_agent_s_matches_are_paged_newest_first(board):
    round_ = add_round(board, RUNS, together=True)
    medium, small = ids("medium", "small")
    pages = Paginator(agent_matches(board, StandingsQuery(), medium), 2)
    newest = pages.page(1)[0]
    assert (pages.count, len(pages.page(2))) == (3, 1)
    assert (newest.round_name, newest.result, newest.own.p) == ("2", "loss", 2.5)
    assert [rival.agent for rival in newest.rivals] == ["large", "small"]
    assert set(newest.run_ids) == set(round_.runs.values_list("id", flat=True))
    assert [m.result for m in agent_matches(board, StandingsQuery(), medium, small)] == [
        "loss",
        "win",
    ]
