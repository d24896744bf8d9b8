"""Simulates two identical agents before the gate, for its tests and its benchmark."""

import numpy as np

from leaderboard.ratings.gate import is_worse
from matches.scoring import cost_shares

# Each draws H for (2 agents, tasks), given each task's ease from 0 to 1.
SCORES = {
    "spread": lambda rng, ease: rng.beta(1 + 8 * ease, 2, (2, len(ease))),
    "right or wrong": lambda rng, ease: (rng.random((2, len(ease))) < ease) * 1.0,
    "rare failures": lambda rng, ease: (rng.random((2, len(ease))) > 0.03) * ease,
    "the same answers": lambda rng, ease: np.stack([ease, ease]),
}
DRIFT = 0.15
"""The deviation of the logarithm of an endpoint's speed, from one agent's play to the other's."""


def false_alarms(scores, tasks, beta, trials, *, forgiving=True):
    """Return the share of seeded trials in which the first agent fails the gate."""
    rng, failed = np.random.default_rng(tasks), 0
    for _ in range(trials):
        h = SCORES[scores](rng, rng.beta(5, 2, tasks))
        tokens = rng.lognormal(6, 0.5, tasks) + rng.poisson(80, (2, tasks))
        seconds = rng.lognormal(0, 0.3, (2, tasks)) * rng.lognormal(0, DRIFT, (2, 1))
        costs = np.stack([tokens, seconds], axis=-1)
        shares = costs / costs.mean(axis=1).max(axis=0)
        q = h - beta * shares.sum(axis=-1)
        own, rival = cost_shares(costs.sum(axis=1))[:, 1]
        failed += is_worse(q[0] - q[1], (own - rival) * forgiving, beta)
    return failed / trials
