"""The headline rating: Bradley–Terry on the Elo scale, with intervals and rank ranges."""

from dataclasses import dataclass

import numpy as np

from leaderboard.ratings.bradley_terry import to_elo
from leaderboard.ratings.eligibility import Field, reach
from leaderboard.ratings.noise import Z95, Noise
from leaderboard.ratings.pairings import Pairings
from leaderboard.ratings.results import Bools, Ints
from matches.scoring import Floats, Weights

# The share of a pairing's score that results decide. The rest is a draw, so unbeaten is finite.
EARNED = 0.9


@dataclass(frozen=True)
class Rating:
    """One entry for each agent, meaningful where the field rates or ranks it."""

    elo: Floats
    low: Floats
    high: Floats
    above: Bools  # [i, j]: i is surely above j
    rank_best: Ints
    rank_worst: Ints
    wins: Ints
    draws: Ints
    losses: Ints


def estimate(pairings: Pairings, field: Field, weights: Weights) -> Floats:
    """The ratings alone."""
    return to_elo(fit(pairings, field, _share(pairings, pairings.tally(weights))))


def order(pairings: Pairings, field: Field, weights: Weights) -> Floats:
    """Numbers that sort a group's ranked agents as their ratings do.

    Where all have met, total scores do that, and no fit is needed.
    """
    if not field.complete:
        return estimate(pairings, field, weights)
    share = _share(pairings, pairings.tally(weights))
    return np.asarray((pairings.square(share, 1 - share) * field.peers).sum(axis=1).round(9))


def rate(noise: Noise, field: Field, weights: Weights) -> Rating:
    """Rate the field. Errors are those of a smooth twin, fitted to the chances in a rematch.

    The twin is biased where margins are far from normal and the rating is the noisier, so an
    interval spans the error around both, and a sure gap must be sure in both.
    """
    pairings = noise.pairings
    tally = pairings.tally(weights)
    chance, sway = noise.rematch(weights)
    theta, smooth = fit(pairings, field, _share(pairings, tally)), fit(pairings, field, chance)
    sways = EARNED * pairings.square(sway, sway) * field.schedule.weight
    covariance = noise.covariance(sways, field.schedule.slope(smooth))
    variance = np.maximum(covariance.diagonal(), 0)
    gap = np.minimum(np.subtract.outer(theta, theta), np.subtract.outer(smooth, smooth))
    elo = to_elo(theta)
    above = gap * np.abs(gap) > Z95**2 * (np.add.outer(variance, variance) - 2 * covariance)
    above &= np.greater.outer(elo, elo)
    if not field.complete:
        above &= reach(field.met & (pairings.square(chance, 1 - chance) > 0.5))
    half = Z95 * np.sqrt(variance)
    low, high = to_elo(np.minimum(theta, smooth) - half), to_elo(np.maximum(theta, smooth) + half)
    return Rating(elo, low, high, above, *field.rank_range(above), *_record(pairings, field, tally))


def _share(pairings: Pairings, tally: Floats) -> Floats:
    return np.asarray(tally @ [0, 0.5, 1] / pairings.matches)


def fit(pairings: Pairings, field: Field, share: Floats) -> Floats:
    """Find θ from the first agent's share of the points in each pairing."""
    score = (1 - EARNED) / 2 + EARNED * share
    return field.schedule.fit(pairings.square(score, 1 - score))


def _record(pairings: Pairings, field: Field, tally: Floats) -> tuple[Ints, Ints, Ints]:
    losses, draws, wins = tally.T
    won = pairings.square(wins, losses) * field.met
    drawn = pairings.square(draws, draws) * field.met
    return won.sum(axis=1).astype(int), drawn.sum(axis=1).astype(int), won.sum(axis=0).astype(int)
