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


def points(pairings: Pairings, field: Field, share: Floats) -> Floats:
    """Add up each agent's shares, given the first agent's share of the points in each pairing."""
    return field.schedule.points(pairings.square(share, 1 - share))


def points_at(pairings: Pairings, field: Field, weights: Weights) -> Floats:
    return points(pairings, field, _share(pairings, pairings.tally(weights)))


def fit(field: Field, totals: Floats) -> Floats:
    """Find θ from each agent's `points`."""
    return field.schedule.fit((1 - EARNED) / 2 * field.schedule.most + EARNED * totals)


def order(field: Field, totals: Floats) -> Floats:
    """Numbers that sort a group's ranked agents as their ratings do, from their `points`.

    Where all have met, the points do that, and no fit is needed.
    """
    return totals.round(9) if field.complete else to_elo(fit(field, totals))


def rate(noise: Noise, field: Field, weights: Weights) -> Rating:
    """Rate the field. Errors are those of a smooth twin, fitted to the chances in a rematch.

    The twin is biased where margins are far from normal and the rating is the noisier, so an
    interval spans the error around both, and a sure gap must be sure in both.
    """
    pairings = noise.pairings
    tally = pairings.tally(weights)
    chance, sway = noise.rematch(weights)
    shares = _share(pairings, tally), chance
    theta, smooth = (fit(field, points(pairings, field, share)) for share in shares)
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
    return np.asarray(np.array([0, 0.5, 1]) @ tally / pairings.matches)


def _record(pairings: Pairings, field: Field, tally: Floats) -> tuple[Ints, Ints, Ints]:
    counted = tally * field.met[pairings.first, pairings.second]
    wins, draws, losses = (pairings.by_agent(counted[2 - n], counted[n]) for n in range(3))
    return wins.astype(int), draws.astype(int), losses.astype(int)
