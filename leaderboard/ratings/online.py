"""OpenSkill: μ and σ updated pair by pair, so the order of play is part of the rating."""

from dataclasses import dataclass

import numpy as np
from openskill.models import BradleyTerryFull

from leaderboard.ratings.field import Field
from leaderboard.ratings.noise import Z95
from leaderboard.ratings.pairings import PIECE, Pairings
from leaderboard.ratings.results import Ints
from matches.scoring import Floats, Weights

_RANKS = {1.0: [0.0, 1.0], 0.5: [0.0, 0.0], 0.0: [1.0, 0.0]}


@dataclass(frozen=True)
class Skills:
    """(checkpoints + 1, agents), ending with the present. NaN before an agent's first match."""

    mu: Floats
    sigma: Floats

    def rank_range(self, field: Field) -> tuple[Ints, Ints]:
        mu, sigma = self.mu[-1], self.sigma[-1]
        return field.rank_range(np.subtract.outer(mu, mu) > Z95 * np.hypot.outer(sigma, sigma))


def play_order(pairings: Pairings, field: Field, seat: Ints) -> Ints:
    """The pairs among listed agents, round by round, in an order that no run id affects.

    `seat` numbers the agents. Within a round, the pairs whose seats have one sum modulo the number
    of agents come together, so that nobody plays all its matches first.
    """
    results, pairs = pairings.results, pairings.results.pairs
    seat = np.cumsum(np.isin(np.arange(len(seat)), seat[field.rated]))[seat] - 1
    a, b = seat[pairings.first], seat[pairings.second]
    size = max(int(field.rated.sum()), 1)
    turn = ((a + b) % size * size + np.minimum(a, b))[pairings.of_pair]
    side = np.sign(b - a).astype(np.int8)[pairings.of_pair]
    gaps = [(side * gap).round(9) for gap in results.gaps(pairs)]
    forfeits = side * np.subtract(*results.runs.forfeit[[pairs.first, pairs.second]], dtype=np.int8)
    # Repeats of a pairing within a round are shuffled by their own numbers: sorted by them
    # instead, one side's wins would always come last and count most.
    shuffle = (gaps[0] * 7_654_321.1 + gaps[1] * 1_234_567.7 + forfeits * 0.37) % 1
    keys = (results.forfeited(pairs), shuffle, turn, results.runs.round[pairs.first])
    order = np.lexsort(keys)
    return order[field.met[pairings.first, pairings.second][pairings.of_pair[order]]]


def rate(
    pairings: Pairings, field: Field, order: Ints, checkpoints: list[int], weights: Weights
) -> Skills:
    """Play the pairs in `order`, noting everyone's rating after each round in `checkpoints`."""
    results, agent = pairings.results, pairings.agent_of_run
    model = BradleyTerryFull(tau=0)
    teams = [[model.rating()] for _ in range(pairings.size)]
    counts = (field.schedule.weight > 0).tolist()
    seen = np.zeros(pairings.size, bool)
    rounds = results.runs.round[results.pairs.first[order]]
    history = []
    for stretch in np.split(order, np.searchsorted(rounds, checkpoints, side="right")):
        for begin in range(0, len(stretch), PIECE):
            pairs = results.pairs.take(stretch[begin : begin + PIECE])
            first, second = agent[pairs.first], agent[pairs.second]
            seen[first] = seen[second] = True
            outcomes = results.outcomes(pairs, weights).tolist()
            for a, b, outcome in zip(first.tolist(), second.tolist(), outcomes, strict=True):
                after = model.rate([teams[a], teams[b]], ranks=_RANKS[outcome])
                if counts[a][b]:
                    teams[a] = after[0]
                if counts[b][a]:
                    teams[b] = after[1]
        now = np.reshape([(one.mu, one.sigma) for (one,) in teams], (-1, 2))
        history.append(np.where(seen, now.T, np.nan))
    mu, sigma = np.stack(history, axis=1).round(9)
    return Skills(mu, sigma)
