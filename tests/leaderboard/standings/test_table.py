import numpy as np
import pytest

from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
from matches import scoring
from matches.models import Run, Scorecard, Task, restamp
from matches.scoring import Weights
from roster.errors import Refused
from roster.models import Agent
from tests.support.boards import add_round, make_board, measures

pytestmark = pytest.mark.django_db


@pytest.fixture
def board():
    return make_board()


def play(board, **h):
    return add_round(board, {name: measures(value) for name, value in h.items()})


def table(board, beta=0.01, **view):
    return {
        row.agent: row for row in standings(board, StandingsQuery(Weights(1, beta), **view)).rows
    }


def column(board, name, **view):
    return {agent: getattr(row, name) for agent, row in table(board, **view).items()}


def edit(name, /, **changes):
    agent = Agent.objects.get(name=name)
    vars(agent).update(changes)
    agent.save()


def set_state(round_, name, state):
    round_.runs.filter(agent__name=name).update(state=state)
    restamp(round_.board_id, [round_.id])


def test_a_clear_order_gives_the_known_ratings(board):
    play(board, c=0.5, a=0.9, b=0.7)
    rows = list(table(board).values())
    assert [(r.agent, r.rank, round(r.elo)) for r in rows] == [
        ("a", 1, 1401), ("b", 2, 1000), ("c", 3, 599)
    ]  # fmt: skip
    assert [(r.wins, r.draws, r.losses) for r in rows] == [(2, 0, 0), (1, 0, 1), (0, 0, 2)]


def test_a_leaner_rival_overtakes_exactly_at_the_break_even(board):
    dear = measures(0.9169, calls=4, tokens=400, reviews=3, seconds=4)
    add_round(board, {"dear": dear, "lean": measures(0.9103)})
    even = (0.9169 - 0.9103) / (4 - 0.75)
    assert table(board, 0.1)["dear"].mean_q == pytest.approx(0.5169)
    assert column(board, "rank", beta=0) == {"dear": 1, "lean": 2}
    assert column(board, "rank", beta=even * 0.999999) == {"dear": 1, "lean": 2}
    assert column(board, "rank", beta=even) == {"dear": 1, "lean": 1}
    assert column(board, "places_gained", beta=even * 1.000001) == {"dear": -1, "lean": 1}


@pytest.mark.parametrize("rounds", [[(0.5, 0.5)], [(0.9, 0.1), (0.4, 0.5)]])
def test_draws_and_a_win_each_give_equal_ratings(board, rounds):
    for a, b in rounds:
        play(board, a=a, b=b)
    assert column(board, "elo") == {"a": 1000, "b": 1000}
    assert column(board, "rank_best") == {"a": 1, "b": 1}


@pytest.mark.parametrize("valid", [0, 1])
def test_one_task_in_all_settles_nothing(board, valid):
    add_round(board, {"a": measures(0.9, 1), "b": measures(0.1 * valid, 1, valid=valid)})
    for row in table(board).values():
        assert (row.rank_best, row.rank_worst, row.h_low, row.h_high) == (1, 2, 0, 1)
        assert row.elo_high - row.elo_low > 400


def test_a_forfeit_loses_however_cheap_and_draws_with_another(board):
    failing = measures(0, valid=0, calls=0, tokens=0, seconds=0)
    add_round(board, {"a": measures(0.1), "x": failing, "y": failing})
    rows = table(board, 1000)
    assert (rows["a"].rank_worst, rows["x"].draws, rows["x"].answer_rate) == (1, 1, 0)


def test_costs_are_shown_raw_but_charged_in_p(board):
    skipping = measures([1, 1, 1, 0], valid=[1, 1, 1, 0], tokens=[100, 100, 100, 0], usd=0.5)
    add_round(board, {"a": skipping, "b": measures(0.5, usd=[1, 1, 1, np.nan])})
    assert column(board, "tokens") == {"a": 75, "b": 100}
    assert column(board, "mean_p") == {"a": 3, "b": 3}
    assert column(board, "usd") == {"a": 0.5, "b": None}


def test_a_match_of_three_keeps_its_own_p(board):
    runs = {name: measures(0.5, tokens=t) for name, t in {"a": 100, "b": 200, "c": 400}.items()}
    add_round(board, runs, together=True)
    assert column(board, "mean_p") == {"a": 2.25, "b": 2.5, "c": 3}
    assert column(board, "wins") == {"a": 2, "b": 1, "c": 0}


def test_rounds_of_different_lengths_are_pooled_by_task(board):
    add_round(board, {"a": measures(1, 1, seconds=50), "b": measures(0.5, 1)})
    add_round(board, {"a": measures(0.6, 39), "b": measures(0.5, 39)})
    row = table(board)["a"]
    assert (row.mean_h, row.tasks, row.p95_seconds, row.wins) == (0.61, 40, 1, 2)


def test_an_agent_with_two_runs_in_a_round_does_not_meet_itself(board):
    round_ = play(board, a=0.9, b=0.5, twin=0.1)
    round_.runs.filter(agent__name="twin").update(agent=Agent.objects.get(name="a"))
    row = table(board)["a"]
    assert (row.wins, row.draws, row.losses) == (1, 0, 1)


def test_a_late_joiner_is_rated_without_moving_the_field(board):
    play(board, a=0.9, b=0.7, c=0.5)
    before = column(board, "elo")
    play(board, late=1, c=0.5)
    late = table(board)["late"]
    assert (late.rank, late.rank_best, late.provisional) == (None, None, True)
    assert late.reason == "has not met 2 of 3 in the ranked field"
    assert column(board, "elo") == pytest.approx(before | {"late": before["c"] + 511.5}, abs=0.01)
    assert None not in column(board, "rank", unverified=True).values()


def test_the_unbeaten_stay_first_through_joining_and_retiring(board):
    for _ in range(5):
        play(board, b=0.8, c=0.7, d=0.6)
    play(board, a=0.9, b=0.8, c=0.7, d=0.6)
    assert table(board)["a"].rank == 1
    edit("c", state="retired")
    assert column(board, "rank") == {"a": 1, "b": 2, "d": 3}
    assert column(board, "wins") == {"a": 2, "b": 6, "d": 0}
    assert column(board, "rank", retired=True) == {"a": 1, "b": 2, "c": 3, "d": 4}


def test_names_and_order_of_import_do_not_decide_who_is_ranked():
    rounds = [{"a": 0.9, "b": 0.5}, {"b": 0.5, "c": 0.3}]
    one, other = make_board("one"), make_board("other")
    renamed = {"a": "z", "b": "y", "c": "x"}
    for first, second in zip(rounds, reversed(rounds), strict=True):
        play(one, **first)
        play(other, **{renamed[name]: h for name, h in reversed(second.items())})
    assert {renamed[name]: elo for name, elo in column(one, "elo").items()} == column(other, "elo")


def test_groups_that_never_met_are_ranked_apart(board):
    play(board, x=0.2, y=0.1)
    play(board, a=0.9, b=0.8, c=0.7)
    places = [(name, row.group, row.rank) for name, row in table(board).items()]
    assert places == [("a", 1, 1), ("b", 1, 2), ("c", 1, 3), ("x", 2, 1), ("y", 2, 2)]


def test_self_reported_costs_need_verifying(board):
    play(board, a=0.9, b=0.7, c=0.5)
    edit("a", metered=False)
    assert column(board, "rank") == {"b": 1, "c": 2, "a": None}
    assert "self-reported" in table(board)["a"].reason
    edit("a", verified=True)
    assert table(board)["a"].rank == 1


@pytest.mark.parametrize(("state", "rate"), [("missed", 0.5), ("dropped", 1), ("open", 1)])
def test_only_missed_runs_lower_completion(board, state, rate):
    play(board, a=0.9, b=0.7)
    set_state(play(board, a=0.9, b=0.7), "a", state)
    row = table(board)["a"]
    assert (row.completion_rate, row.provisional, row.wins) == (rate, rate < 0.8, 1)


@pytest.mark.parametrize("system", ["elo", "openskill"])
def test_boards_and_agents_without_a_match(board, system):
    assert table(board, system=system) == {}
    set_state(play(board, a=0.9, b=0.7), "b", Run.State.MISSED)
    assert column(board, "elo", system=system) == {"a": None, "b": None}
    assert column(board, "mean_h", system=system) == {"a": 0.9, "b": None}
    assert column(board, "rank", system=system, unverified=True) == {"a": None, "b": None}


def test_a_withdrawn_task_leaves_every_run(board):
    round_ = add_round(board, {"a": measures([1, 0.4], 2), "b": measures([0, 0.5], 2)})
    assert list(table(board)) == ["a", "b"]
    Task.objects.filter(id=round_.task_ids[0]).update(withdrawn=True)
    restamp(board.id)
    assert list(column(board, "mean_h").items()) == [("b", 0.5), ("a", 0.4)]
    Task.objects.update(withdrawn=True)
    restamp(board.id)
    assert column(board, "tasks") == {"a": 0, "b": 0}


def test_namesakes_are_told_apart(board):
    play(board, a=0.9, b=0.8, c=0.7, d=0.6)
    edit("b", name="a", version=2)
    edit("c", name="a", scope="")
    edit("d", version=3)
    assert list(table(board)) == ["a", "a (v2)", "a #2", "d"]


def test_a_view_is_read_as_typed(board):
    query = {"beta": "0,5", "system": "openskill", "retired": "on", "unverified": "0"}
    assert StandingsQuery.from_params(board, query) == StandingsQuery(
        Weights(1, 0.5), "openskill", False, True
    )
    with pytest.raises(Refused, match="retired must be true or false"):
        StandingsQuery.from_params(board, {"retired": "maybe"})


def test_traits_are_means_over_the_valid_answers_that_have_them(board):
    add_round(board, {"a": measures(0.5, valid=[1, 1, 1, 0]), "b": measures(0.5)})
    traits = np.full((4, len(scoring.TRAITS)), np.nan)
    traits[:, :3] = [[10, 0.1, 1], [20, 0.2, 0], [60, 0.6, np.nan], [999, 1, 1]]
    Scorecard.objects.filter(run__agent__name="a").update(traits=scoring.pack(traits))
    a, b = table(board)["a"], table(board)["b"]
    assert (a.words, a.copied, a.unsupported_rate) == (30, 0.3, 0.5)
    assert (b.words, b.copied, b.unsupported_rate) == (None, None, None)
