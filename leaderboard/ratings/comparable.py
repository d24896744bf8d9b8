"""Makes the mean H of agents that played different rounds comparable."""

import numpy as np

from leaderboard.ratings.results import Ints, Results
from matches.scoring import Floats


def h_adjustments(results: Results, agent: Ints, size: int) -> Floats:
    """What to add to each agent's mean H to make it an estimate for all its group's rounds.

    `agent` numbers each run's agent. A run's H is taken to be its agent's level plus its round's
    ease, fitted by least squares. An agent that played every round once gets 0.
    """
    runs, missed = results.runs, _for_unmarked(results)
    own = _means(agent, missed, runs.tasks, size)
    rounds, first, round_ = np.unique(runs.round, return_index=True, return_inverse=True)
    seats = np.unique(agent * len(rounds) + round_)
    if len(seats) == len(agent) == len(rounds) * len(np.unique(agent)):
        return own
    # These are slow to import, and not needed while everyone has played everything.
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import lsqr

    # A forfeit says that the agent failed, and little about the round.
    root = np.sqrt(runs.tasks * np.where(runs.forfeit, 1e-6, 1))
    cells = np.tile(np.arange(len(agent)), 2), np.concatenate([agent, size + round_])
    design = csr_array((np.tile(root, 2), cells), shape=(len(agent), size + len(rounds)))
    scale = 1 / np.sqrt(np.maximum((design * design).sum(axis=0), 1e-12))
    ease = (scale * lsqr(design * scale, root * (results.h + missed), atol=1e-15, btol=1e-15)[0])[
        size:
    ]
    count, group = connected_components(design.T @ design)
    overall = _means(group[size:], ease, runs.tasks[first], count)
    return np.asarray(own + overall[group[:size]] - _means(agent, ease[round_], runs.tasks, size))


def _for_unmarked(results: Results) -> Floats:
    """What to add to each run's H for the ease of its unmarked tasks, as its rivals found them."""
    partly, pairs = results.runs.partly_marked, results.pairs
    if not partly.any():
        return np.zeros(len(partly))
    rows = np.stack([pairs.first, pairs.second])[:, partly[pairs.first] != partly[pairs.second]]
    own, rival = rows = np.where(partly[rows[0]], rows, rows[::-1])
    harder = results.h[rival] - results.shared_h(rows)[1]
    return _means(own, harder, np.ones_like(own), len(partly))


def _means(keys: Ints, values: Floats, weights: Ints, size: int) -> Floats:
    return np.bincount(keys, weights * values, size) / np.maximum(
        np.bincount(keys, weights, size), 1
    )
