"""Simulated agents whose true quality is known, for benchmarks and tests."""

from dataclasses import dataclass

import numpy as np

from leaderboard.ratings.eligibility import Eligibility, select
from leaderboard.ratings.measuring import Played, measure
from leaderboard.ratings.pairings import Pairings
from matches.scoring import FIELDS


@dataclass(frozen=True)
class World:
    """Each agent's skill, on the logit scale of H, and its appetite for compute."""

    skill: np.ndarray
    appetite: np.ndarray
    binary: bool = False  # H is 0 or 1, as on a board of questions

    @classmethod
    def random(cls, agents, rng):
        skill = rng.normal(1.5, 0.4, agents)
        return cls(skill, np.exp(skill + rng.normal(0, 0.5, agents)))

    def play(self, rounds, tasks, rng):
        """(rounds, agents, tasks, 7) measures. A hard or long task is so for everyone."""
        shape, shared = (rounds, len(self.skill), tasks), (rounds, 1, tasks)
        logit = self.skill[:, None] + rng.normal(0, 0.8, shared) + rng.normal(0, 1, shape)
        h = 1 / (1 + np.exp(-logit))
        if self.binary:
            h = rng.random(shape) < h
        work = self.appetite[:, None] * rng.lognormal(0, 0.4, shared)
        tokens = np.round(300 * work * rng.lognormal(0, 0.3, shape))
        calls = np.broadcast_to(np.ceil(self.appetite[:, None] / 4), shape)
        seconds = work * rng.lognormal(0, 0.6, shape)
        return np.stack([h, np.ones(shape), calls, tokens, calls - 1, seconds, tokens / 1e6], -1)


def round_robin(measures, present=None):
    """The pairings and the field of (rounds, agents, tasks, 7) measures, without a database.

    `present` marks the (rounds, agents) runs that were played, if not all were.
    """
    rounds, agents, tasks, _ = measures.shape
    ids, everyone = np.arange(rounds * agents), np.ones(agents, bool)
    if present is not None:
        ids, measures = ids[present.ravel()], measures[present]
    lengths, answers = np.full(len(ids), tasks), measures.reshape(-1, len(FIELDS))
    played = Played(ids, ids // agents, ids % agents, lengths, ids < 0, answers)
    pairings = Pairings(measure(played, {}), np.arange(agents))
    entrants = Eligibility(
        everyone,
        np.ones(agents),
        everyone,
        everyone,
        np.arange(agents),
        np.ones((agents, agents), bool),
    )
    return pairings, select(pairings.met, entrants)


def comparisons(pairings, weights):
    """(matches, 3) rows of agent, rival and result: all that the other rating packages take."""
    results, agent = pairings.results, pairings.agent_of_run
    outcomes = results.outcomes(results.pairs, weights)
    return np.column_stack([agent[results.pairs.first], agent[results.pairs.second], outcomes])
