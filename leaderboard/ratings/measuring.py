"""Reduces answers to runs and pairs. Rounds and matches of one shape are worked on together.

A task's *residual* says how far it pulls its run's mean H, or a match's P. P is a ratio of totals,
so its residuals are those of a leave-one-out jackknife, taken to first order.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations_with_replacement

import numpy as np

from leaderboard.ratings.results import Bools, Ints, Pairs, Results, Runs
from matches import scoring
from matches.scoring import Cost, Floats

BATCH_ANSWERS = 100_000


@dataclass(frozen=True)
class Played:
    """Finished runs as stored, in order of round and then of agent. Each has a task or more."""

    id: Ints
    round: Ints
    agent: Ints
    tasks: Ints
    estimated: Bools
    measures: Floats  # (answers, 7), run after run
    traits: Floats | None = None  # as in `Runs`
    card: Ints | None = None  # the id of each run's scorecard
    tournament: Ints | None = None


def measure(played: Played, lineups: dict[int, list[list[int]]], cost: Cost = "mashq") -> Results:
    """`lineups` holds the run ids of each match, by round. In other rounds every two runs meet.

    A run with no known cost meets nobody. That happens only in dollars.
    """
    answers = _Answers(results := _reduced(played, cost))
    unpriced = np.isnan(results.runs.charged).all(axis=1)
    seats = np.flatnonzero(~unpriced & ~np.isin(played.round, list(lineups)))
    parts = [answers.every_two(rows) for rows in _open_rounds(played, seats)]
    out = set(played.id[unpriced].tolist())
    matches = [[r for r in match if r not in out] for each in lineups.values() for match in each]
    parts += [answers.together(rows, numbers) for rows, numbers in _finished(played, matches)]
    runs, pairs = results.runs, Pairs.stack([_NO_PAIRS, *parts])
    rivals = runs.agent[pairs.first] != runs.agent[pairs.second]
    return replace(results, pairs=pairs if rivals.all() else pairs.take(rivals))


def with_runs(results: Results, new: Played) -> Results:
    """Add runs to rounds in which every two meet. Only their own pairs are measured."""
    known, joined = len(results.runs.id), results.joined(_reduced(new, results.cost))
    runs, found = joined.runs, [np.empty((0, 2), int)]
    priced = np.asarray(~np.isnan(runs.charged).all(axis=1))
    for row in known + np.flatnonzero(priced[known:]):
        met = priced & (runs.round == runs.round[row]) & (runs.agent != runs.agent[row])
        rivals = np.flatnonzero(met[:row])
        seats = np.column_stack([rivals, np.full_like(rivals, row)])
        found.append(
            np.where((runs.agent[rivals] < runs.agent[row])[:, None], seats, seats[:, ::-1])
        )
    seats, answers = np.concatenate(found), _Answers(joined)
    used = results.pairs.match.max(initial=0) + 1
    batches = _batches(seats.ravel(), np.full(len(seats), 2), runs.tasks)
    parts = [answers.together(rows, used + numbers) for rows, numbers in batches]
    return joined.with_pairs(Pairs.stack([_NO_PAIRS, *parts]))


def task_gaps(results: Results, pairs: Pairs) -> tuple[Ints, Ints, Floats]:
    """For each task of each pair: its first run's row in `results`, its position, and its gaps.

    The gaps, (2, tasks), are the first side's lead in H and in P. They average to the pair's.
    A task is left out where either side's answer has no marks.
    """
    seats = np.column_stack([pairs.first, pairs.second]).ravel()
    answers, parts = _Answers(results), []
    for rows, numbers in _batches(seats, np.full(len(pairs.first), 2), results.runs.tasks):
        _, h, p = answers.in_match(rows)
        places = np.broadcast_arrays(numbers[:, None], np.arange(h.shape[2]))
        parts.append(np.reshape([*places, h[:, 0] - h[:, 1], p[:, 0] - p[:, 1]], (4, -1)))
    tasks = np.concatenate(parts, axis=1)
    pair, position = tasks[:2].astype(int)
    gaps = tasks[2:]
    if results.runs.partly_marked.any():
        places = answers.starts[np.stack([pairs.first[pair], pairs.second[pair]])] + position
        marked = ~np.isnan(results.residuals[places, 0]).any(axis=0)
        pair, position, gaps = pair[marked], position[marked], gaps[:, marked]
        gaps -= np.stack([np.bincount(pair, gap)[pair] for gap in gaps]) / np.bincount(pair)[pair]
    return pairs.first[pair], position, gaps + np.stack(results.gaps(pairs))[:, pair]


def _reduced(played: Played, cost: Cost) -> Results:
    """The runs' sums and their answers' residuals, with no pairs yet."""
    count, terms = len(played.id), len(scoring.FIELDS[scoring.COST_COLUMNS[cost]])
    starts = np.cumsum(played.tasks) - played.tasks
    residuals = np.empty((len(played.measures), 1 + terms))
    traits = np.zeros((count, 2, len(scoring.TRAITS))) if played.traits is None else played.traits
    runs = Runs(
        played.id, played.id if played.card is None else played.card,
        np.zeros(count, int) if played.tournament is None else played.tournament,
        played.round, played.agent, played.tasks, played.estimated,
        np.empty(count, bool), np.empty(count, bool), np.empty((count, len(scoring.FIELDS))),
        np.empty(count), np.empty((count, terms)), traits,
    )  # fmt: skip
    for batch, _ in _batches(np.arange(count), np.ones(count, int), played.tasks):
        rows = batch[:, 0]
        places = starts[batch] + np.arange(played.tasks[rows[0]])
        measures = played.measures.take(places, axis=0)
        h, costs = measures[..., scoring.H], scoring.charged(measures, cost)
        runs.sums[rows] = np.einsum("rtf->rf", measures)
        runs.h_squares[rows] = np.einsum("rt,rt->r", h, h)
        runs.partly_marked[rows] = np.isnan(runs.h_squares[rows])
        if runs.partly_marked[rows].any():  # so that a sum over its tasks is still the mean
            runs.sums[rows, scoring.H] = scoring.marked_mean(h) * h.shape[1]
            runs.h_squares[rows] = scoring.marked_mean(h * h) * h.shape[1]
        runs.forfeit[rows] = scoring.forfeits(measures)
        runs.charged[rows] = totals = np.einsum("rtc->rc", costs)
        means = totals[:, None] / places.shape[1]
        residuals[places, 0] = h - runs.sums[batch, scoring.H] / h.shape[1]
        # An unknown cost has no share in P, and so no residual.
        pulls = np.where(means > 0, (costs - means) / np.where(means > 0, means, 1), 0)
        residuals[places, 1:] = pulls
    return Results(runs, _NO_PAIRS, played.measures[:, scoring.SECONDS].copy(), residuals, cost)


class _Answers:
    """Measures pairs of the runs in some results."""

    def __init__(self, results: Results) -> None:
        self.tasks, self.charged = results.runs.tasks, results.runs.charged
        self.starts, self.residuals = np.cumsum(self.tasks) - self.tasks, results.residuals
        self.partly_marked = results.runs.partly_marked

    def _series(self, rows: Ints) -> Floats:
        """The residuals of (groups, runs) rows, as (1 + terms, groups, runs, tasks)."""
        places = self.starts[rows][..., None] + np.arange(self.tasks[rows.flat[0]])
        series = np.ascontiguousarray(np.moveaxis(self.residuals.take(places, axis=0), -1, 0))
        if self.partly_marked[rows].any():
            np.nan_to_num(series[0], copy=False)
        return series

    def every_two(self, rows: Ints) -> Pairs:
        """The pairs of (rounds, runs) rows, when each pair is a match of its own."""
        sides = np.stack(np.triu_indices(rows.shape[1], 1))
        shares = scoring.cost_shares(np.moveaxis(self.charged[rows[:, sides]], 1, 2))
        # A cost's gap is ±(1 − smaller/larger), so its residuals scale with the smaller share.
        scale = [1, *np.moveaxis(np.minimum(shares[:, :, 0], shares[:, :, 1]), -1, 0)]
        series = self._series(rows)
        spread = np.zeros((3, *shares.shape[:2]))
        for i, j in combinations_with_replacement(np.flatnonzero(series.any(axis=(1, 2, 3))), 2):
            repeats = 2 if 0 < i < j else 1
            products = _gap_products(series[i], series[j], sides)
            spread[int(i > 0) + int(j > 0)] += repeats * scale[i] * scale[j] * products
        return _pairs(rows, sides, np.arange(sides.shape[1]), 2, shares.sum(axis=-1), spread)

    def in_match(self, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """Return the P of (matches, players) rows, and their H and P residuals by task."""
        shares = scoring.cost_shares(self.charged[rows])
        series = self._series(rows)
        h, p = series[0], np.zeros_like(series[0])
        for cost, share in zip(series[1:], np.moveaxis(shares, -1, 0), strict=True):
            dearest = cost[np.arange(len(rows)), share.argmax(axis=1), None]
            p += share[..., None] * (cost - dearest)
        return shares.sum(axis=-1), h, p

    def together(self, rows: Ints, numbers: Ints) -> Pairs:
        """The pairs of (matches, players) rows, with each match's own P."""
        sides = np.stack(np.triu_indices(rows.shape[1], 1))
        penalties, h, p = self.in_match(rows)
        spread = np.stack([_gap_products(x, y, sides) for x, y in ((h, h), (h, p), (p, p))])
        return _pairs(rows, sides, numbers[:, None], rows.shape[1], penalties[:, sides.T], spread)


def _gap_products(x: Floats, y: Floats, sides: Ints) -> Floats:
    """Sum (x_a − x_b)(y_a − y_b) over tasks, from (batch, runs, tasks) to (batch, pairs)."""
    a, b = sides
    gram = (x @ y.transpose(0, 2, 1)).reshape(len(x), -1)
    aa, ab, ba, bb = (gram.take(i * x.shape[1] + j, 1) for i in (a, b) for j in (a, b))
    return np.asarray((aa - ab) + (bb - ba))


def _pairs(rows: Ints, sides: Ints, match: Ints, players: int, p: Floats, spread: Floats) -> Pairs:
    first, second = (rows[:, side].astype(np.int32) for side in sides)
    return Pairs(
        first.ravel(),
        second.ravel(),
        np.broadcast_to(match, first.shape).astype(np.int32).ravel(),
        np.full(first.size, players, np.int32),
        p.reshape(-1, 2),
        spread.reshape(3, -1).T.astype(np.float32, order="C"),
    )


_NO_PAIRS = _pairs(
    np.empty((0, 2), int), np.array([[0], [1]]), np.zeros(1, int), 2, np.empty(0), np.empty(0)
)


def _open_rounds(played: Played, seats: Ints) -> Iterator[Ints]:
    sizes = np.unique(played.round[seats], return_counts=True)[1]
    return (rows for rows, _ in _batches(seats, sizes, played.tasks) if rows.shape[1] > 1)


def _finished(played: Played, matches: Sequence[list[int]]) -> Iterator[tuple[Ints, Ints]]:
    """Batches of the matches whose runs are all there: their rows, and a number for each."""
    ids = np.fromiter(chain.from_iterable(matches), np.int64)
    sizes = np.fromiter(map(len, matches), np.int64)
    match = np.repeat(np.arange(len(matches)), sizes)
    absent = np.bincount(match[~np.isin(ids, played.id)], minlength=len(matches))
    whole = (absent == 0) & (sizes > 1)
    for rows, numbers in _batches(_rows(played, ids[whole[match]]), sizes[whole], played.tasks):
        yield np.sort(rows, axis=1), numbers


def _rows(played: Played, run_ids: Ints) -> Ints:
    by_id = np.argsort(played.id)
    return by_id[np.searchsorted(played.id[by_id], run_ids)]


def _batches(seats: Ints, sizes: Ints, tasks: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Cut `seats` into groups of `sizes`; yield like ones as (groups, size), and their numbers."""
    if not len(seats):
        return
    starts = np.cumsum(sizes) - sizes
    shapes = sizes * (tasks.max() + 1) + tasks[seats[starts]]
    order = np.argsort(shapes, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1):
        size, length = sizes[alike[0]], tasks[seats[starts[alike[0]]]]
        step = max(1, int(BATCH_ANSWERS // (size * max(size, length))))
        for begin in range(0, len(alike), step):
            numbers = alike[begin : begin + step]
            yield seats[starts[numbers, None] + np.arange(size)], numbers
