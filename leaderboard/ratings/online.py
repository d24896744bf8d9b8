"""OpenSkill: μ and σ updated pair by pair, so the order of play is part of the rating."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from leaderboard.ratings.eligibility import Field
from leaderboard.ratings.noise import Z95
from leaderboard.ratings.pairings import Pairings
from leaderboard.ratings.results import Ints
from matches.scoring import Floats, Weights

_RANKS = ([1.0, 0.0], [0.0, 0.0], [0.0, 1.0])
_GAMES_AT_ONCE = 16


@dataclass(frozen=True)
class Skills:
    """Ratings as (checkpoints + 1, agents), ending now. They are NaN before a first match."""

    mu: Floats
    sigma: Floats

    def rank_range(self, field: Field) -> tuple[Ints, Ints]:
        mu, sigma = self.mu[-1], self.sigma[-1]
        return field.rank_range(np.subtract.outer(mu, mu) > Z95 * np.hypot.outer(sigma, sigma))


def play_order(pairings: Pairings, field: Field, names: list[str]) -> Ints:
    """The pairs among listed agents: round by round, and within one by a hash of the two names.

    No database id and no third agent affects it, and nobody plays all its matches first.
    """
    results, pairs = pairings.results, pairings.results.pairs
    digests = b"".join(blake2b(name.encode(), digest_size=8).digest() for name in names)
    marks = np.frombuffer(digests, "<u8")
    a, b = marks[pairings.first], marks[pairings.second]
    # Repeats of a pairing are shuffled by their own numbers: sorted by them instead, one side's
    # wins would always come last and count most.
    shuffle = np.zeros(len(pairs.first))
    for gap, stride in zip(results.gaps(pairs), (7_654_321.1, 1_234_567.7), strict=True):
        shuffle += gap.round(9) * stride
    shuffle *= np.where(a < b, np.int8(1), np.int8(-1))[pairings.of_pair]
    shuffle %= 1
    order = np.lexsort((shuffle, (a * b)[pairings.of_pair], results.runs.round[pairs.first]))
    wanted = field.met[pairings.first, pairings.second][pairings.of_pair]
    return order[wanted[order]].astype(np.int32)


def games(pairings: Pairings, order: Ints, checkpoints: list[int], weights: Weights) -> list[Ints]:
    """The pairs in `order`, cut after each round in `checkpoints`.

    Each piece is (games, 3): the two agents, and 0, 1 or 2 for the first one's loss, draw or win.
    """
    results, pairing = pairings.results, pairings.of_pair[order]
    table = np.empty((len(order), 3), np.min_scalar_type(pairings.size))
    table[:, 0], table[:, 1] = pairings.first[pairing], pairings.second[pairing]
    table[:, 2] = 2 * results.outcomes(results.pairs, weights)[order]
    rounds = results.runs.round[results.pairs.first[order]]
    return np.split(table, np.searchsorted(rounds, checkpoints, side="right"))


def rate(pieces: list[Ints], field: Field, pause: Callable[[], None] = lambda: None) -> Skills:
    """Play the `games`, noting everyone's rating after each piece. Every few, call `pause`."""
    from openskill.models import BradleyTerryFull  # slow to import, and needed only here

    model = BradleyTerryFull(tau=0)
    teams = [[model.rating()] for _ in field.listed]
    counts = (field.schedule.weight > 0).tolist()
    seen = np.zeros(len(teams), bool)
    history = []
    for piece in pieces:
        seen[piece[:, :2]] = True
        for begin in range(0, len(piece), _GAMES_AT_ONCE):
            pause()
            for a, b, outcome in piece[begin : begin + _GAMES_AT_ONCE].tolist():
                after = model.rate([teams[a], teams[b]], ranks=_RANKS[outcome])
                if counts[a][b]:
                    teams[a] = after[0]
                if counts[b][a]:
                    teams[b] = after[1]
        now = np.reshape([(one.mu, one.sigma) for (one,) in teams], (-1, 2))
        history.append(np.where(seen, now.T, np.nan))
    mu, sigma = np.stack(history, axis=1).round(9)
    return Skills(mu, sigma)
