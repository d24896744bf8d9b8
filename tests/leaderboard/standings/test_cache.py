import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from unittest import mock

import numpy as np
import pytest

from benchmarks.ratings_worlds import World
from leaderboard.analysis.agent_matches import agent_matches
from leaderboard.ratings import measuring
from leaderboard.ratings.pairings import Pairings
from leaderboard.standings import cache, loading
from leaderboard.standings.background import Background
from leaderboard.standings.memo import Memo
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
from matches.models import Round, Run, restamp
from matches.scoring import TOKENS, USD, VALID, Weights
from tests.support.boards import add_round, make_board


def random_board(rounds, slug="news"):
    board, rng = make_board(slug), np.random.default_rng(0)
    for number, runs in enumerate(World.random(4, rng).play(rounds, 5, rng)):
        add_round(board, dict(zip("abcd", runs, strict=True)), together=number == 1)
    return board


def numbers(board):
    rows = standings(board, StandingsQuery()).rows
    return np.array([(r.elo, r.elo_low, r.wins, r.mean_q, r.p95_seconds) for r in rows])


def test_each_change_shows_at_once_and_equals_a_fresh_load(db):
    board = random_board(4)
    first, together, *_, last = Round.objects.order_by("id")
    changes = [
        (first, lambda: first.runs.filter(agent__name="a").update(state="open")),
        (together, lambda: together.runs.filter(agent__name="b").update(state="open")),
        (last, lambda: last.runs.update(rated=False)),
        (first, lambda: first.runs.update(state="done")),
    ]
    for round_, change in changes:
        before = numbers(board)
        change()
        restamp(board.id, [round_.id])
        after = numbers(board)
        cache.clear()
        assert after == pytest.approx(numbers(board))
        assert after != pytest.approx(before)


def test_only_changed_rounds_are_read_again(db, monkeypatch):
    board, read, measure = random_board(3), [], loading.measure
    numbers(board)
    monkeypatch.setattr(loading, "measure", lambda p, *a: read.extend(p.round) or measure(p, *a))
    last = Round.objects.latest("id")
    restamp(board.id, [last.id])
    numbers(board)
    assert set(read) == {last.id}


@pytest.mark.parametrize("cost", ["mashq", "usd"])
def test_a_newcomers_runs_alone_are_read_and_give_what_a_fresh_load_does(db, monkeypatch, cost):
    board, rng, query = make_board(), np.random.default_rng(0), StandingsQuery(cost=cost)
    for runs in World.random(20, rng).play(3, 5, rng):
        runs[..., USD] = runs[..., TOKENS] * np.r_[np.nan, np.ones(19)][:, None]
        add_round(board, {f"agent-{n}": run for n, run in enumerate(runs)})
    late = Run.objects.filter(agent__name__in=["agent-3", "agent-19"])
    late.update(state="open")
    assert len(standings(board, query).rows) == 18
    late.update(state="done")
    restamp(board.id, board.rounds.values_list("id", flat=True))
    read, reduced = [], measuring._reduced
    monkeypatch.setattr(measuring, "_reduced", lambda p, c: read.extend(p.id) or reduced(p, c))
    rows, listed = standings(board, query).records(), list(agent_matches(board, query, None))
    assert sorted(read) == sorted(run.id for run in late)
    cache.clear()
    assert rows == [pytest.approx(row) for row in standings(board, query).records()]
    assert [m.run_ids for m in listed] == [m.run_ids for m in agent_matches(board, query, None)]


def ragged_board(rng):
    """Its rounds differ in length, and it has forfeits and a match of many."""
    board = make_board()
    for number, tasks in enumerate([5, 2, 5, 7]):
        runs = World.random(24, rng).play(1, tasks, rng)[0]
        runs[..., VALID] = rng.random((24, 1)) < 0.9
        named = {f"agent-{n}": run for n, run in enumerate(runs[: 4 if number == 2 else None])}
        add_round(board, named, together=number == 2)
    return board


@pytest.mark.parametrize("seed", range(3))
def test_a_board_that_follows_its_changes_equals_one_loaded_anew(db, seed):
    rng = np.random.default_rng(seed)
    board, queries = ragged_board(rng), [StandingsQuery(Weights(1, b)) for b in (0.01, 0.3)]
    runs = list(Run.objects.order_by("id"))
    late = [runs[i] for i in rng.choice(len(runs), 6, replace=False)]
    late += [run for run in runs if run.agent.name == "agent-0" and run not in late]
    Run.objects.filter(id__in=[run.id for run in late]).update(state="open")
    for run in [None, None, *late]:
        if run:
            run.save()
        restamp(board.id, [run.round_id] if run else [])
        followed = [standings(board, query).records() for query in queries]
        with mock.patch.object(cache, "_boards", {}):
            anew = [standings(board, query).records() for query in queries]
        assert followed == [[pytest.approx(row) for row in table] for table in anew]


def test_a_new_run_is_added_without_going_through_the_other_pairs(db, monkeypatch):
    board, seen = ragged_board(np.random.default_rng(0)), []
    *_, second, last = Run.objects.order_by("id")
    Run.objects.filter(id__in=[second.id, last.id]).update(state="open")
    for run in (None, second):
        if run:
            run.save()
        restamp(board.id, [last.round_id])
        standings(board, StandingsQuery())
    before = cache.snapshot(board).results
    kept, total = before.pairs.p.copy(), Pairings.total
    monkeypatch.setattr(Pairings, "total", lambda p, v: seen.append(len(p.first)) or total(p, v))
    last.save()
    restamp(board.id, [last.round_id])
    standings(board, StandingsQuery())
    assert set(seen) == {23}
    assert np.shares_memory(before.pairs.p, cache.snapshot(board).results.pairs.p)
    assert np.array_equal(before.pairs.p, kept)


@pytest.mark.parametrize("rounds", [1, 4, 5])
def test_the_slow_seconds_are_the_95th_percentile(db, rounds):
    board = random_board(rounds)
    for profile in cache.snapshot(board).profiles:
        answers = board.answers().filter(run__agent=profile["agent_id"])
        seconds = list(answers.values_list("seconds", flat=True))
        assert profile["p95_seconds"] == pytest.approx(np.percentile(seconds, 95), rel=1e-12)


@pytest.mark.parametrize("rounds", [1, 12])
def test_queries_do_not_grow_with_the_board(db, django_assert_num_queries, rounds):
    board = random_board(rounds)
    with django_assert_num_queries(10):
        standings(board, StandingsQuery())
    with django_assert_num_queries(1):
        standings(board, StandingsQuery(Weights(1, 0.3)))


def test_the_board_used_longest_ago_is_forgotten(db, monkeypatch):
    cache.clear()
    monkeypatch.setattr(cache, "MAX_BYTES", 12 * cache.MAX_BYTES)  # so that two boards fit
    boards = [random_board(1, slug) for slug in "abc"]
    snapshots = {board: cache.snapshot(board) for board in boards}
    assert [cache.snapshot(b) is snapshots[b] for b in boards[::-1]] == [True, True, False]


def test_an_outdated_board_is_freed_at_once(db):
    board = random_board(2)
    numbers(board)
    outdated = weakref.ref(cache.snapshot(board).pairings)
    restamp(board.id)
    cache.snapshot(board)
    assert outdated() is None


def test_threads_share_one_computation_and_old_values_go():
    memo, calls = Memo(2), []
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda _: memo.get("a", lambda: calls.append(1) or 7), range(20)))
    assert (set(values), calls) == ({7}, [1])
    memo.get("b", lambda: 8)
    memo.get("c", lambda: 9)
    assert [key in memo for key in "abc"] == [False, True, True]


def test_a_flood_of_slow_work_is_dropped_oldest_first():
    background, started, release, done = Background(backlog=2), Event(), Event(), []
    assert background.run("slow", lambda: started.set() or release.wait(), 0) is None
    started.wait()
    futures = [background.submit(i, lambda i=i: done.append(i)) for i in range(50)]
    release.set()
    futures[48].result()
    assert done == [49, 48]
    assert futures[0].cancelled()
