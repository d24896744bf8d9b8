"""One agent against others, on the tasks of the matches between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.analysis.head_to_head import MatchRecord
from leaderboard.ratings.certainty import error_in_q
from leaderboard.ratings.leaders import Lead, break_evens, leads
from leaderboard.ratings.measuring import task_gaps
from leaderboard.ratings.paired import PairedTest, paired_test
from leaderboard.ratings.results import Ints, Pairs, Results
from leaderboard.standings import cache
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.snapshot import BoardSnapshot
from matches import scoring
from matches.models import Board
from matches.scoring import Floats, Weights


@dataclass(frozen=True, slots=True)
class TaskGaps:
    """One entry for each task, in order of play. Repeat matches in a round are averaged."""

    h: Floats
    q: Floats
    runs: Ints  # (tasks, 2): the ids of the agent's run and of the rival's
    places: Ints  # among the tasks that count in its round


@dataclass(frozen=True, slots=True)
class Comparison:
    """Every gap is the agent's figure less the rival's."""

    agent_id: int
    rival_id: int
    record: MatchRecord
    # Who wins more of their matches, by β/α; multiply by α for β. One entry means no flip.
    leads: list[Lead]
    # The β, at the view's α, at which their mean Q is equal, if there is one.
    even_beta: float | None
    p_gap: float
    slower: float  # the part of it that is seconds
    tasks: TaskGaps
    h: PairedTest
    q: PairedTest  # of the scores, which take no notice of forfeits


def compare(
    board: Board, query: StandingsQuery, agent_id: int, rival_ids: Sequence[int]
) -> list[Comparison]:
    """One entry for each rival that the agent has met, Bonferroni-corrected for their number."""
    snapshot = cache.snapshot(board, query.cost)
    shared = {r: snapshot.pairs_between([agent_id], [r]) for r in rival_ids if r != agent_id}
    met = {rival: snapshot.results.pairs.take(rows) for rival, rows in shared.items() if len(rows)}
    return [
        _compared(snapshot, pairs, agent_id, rival_id, query.weights, len(met))
        for rival_id, pairs in met.items()
    ]


def _compared(
    snapshot: BoardSnapshot,
    pairs: Pairs,
    agent_id: int,
    rival_id: int,
    weights: Weights,
    shown: int,
) -> Comparison:
    sign = 1 if agent_id < rival_id else -1
    results = snapshot.results
    run, place, gaps = task_gaps(results, pairs)
    key = results.runs.round[run] << 32 | place
    _, first, task = np.unique(key, return_index=True, return_inverse=True)
    h, p = (np.bincount(task, gap) / np.bincount(task) for gap in gaps)
    opponent = np.zeros(len(results.runs.id), int)
    opponent[pairs.first] = pairs.second
    runs = results.runs.id[np.column_stack([run[first], opponent[run[first]]][::sign])]
    tasks = TaskGaps(sign * h, sign * scoring.q_score(h, p, weights), runs, place[first])

    def record(at: Weights) -> MatchRecord:
        counts = np.bincount((2 * snapshot.results.outcomes(pairs, at)).astype(int), minlength=3)
        return MatchRecord(*counts[::-sign].tolist())

    def leaders(at: Weights) -> tuple[int, ...]:
        score = record(at).score
        return (agent_id,) * (score >= 0.5) + (rival_id,) * (score <= 0.5)

    h_gap, p_gap = (float(gap.mean().round(12)) for gap in (h, p))
    ratio = scoring.break_even(h_gap, p_gap)
    return Comparison(
        agent_id,
        rival_id,
        record(weights),
        leads(break_evens(*snapshot.results.gaps(pairs)), leaders),
        ratio * weights.alpha if ratio and weights.alpha else None,
        sign * p_gap,
        sign * _seconds_gap(results, pairs),
        tasks,
        paired_test(tasks.h, shown, snapshot.detector.error),
        paired_test(tasks.q, shown, error_in_q(snapshot.detector.error, weights.alpha)),
    )


def _seconds_gap(results: Results, pairs: Pairs) -> float:
    """Return the first side's share of seconds less the second's, as a mean over the tasks."""
    if results.cost == "usd":
        return 0.0
    both = results.runs.charged[np.column_stack([pairs.first, pairs.second])]
    shares = scoring.cost_shares(both)[..., scoring.COST_NAMES.index("seconds")]
    return float(np.average(shares[:, 0] - shares[:, 1], weights=results.runs.tasks[pairs.first]))
