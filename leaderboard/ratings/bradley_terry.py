"""The Bradley–Terry fit: strengths θ under which each agent's expected score is its real one."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from matches.scoring import Floats

ELO_PER_UNIT = 400 / math.log(10)
# From this many agents up, a few sweeps cost less than a factorisation.
SWEEP_FROM = 120


def to_elo(theta: Floats) -> Floats:
    """Put strengths on the Elo scale, rounded so that equal results get equal ratings."""
    return (1000 + ELO_PER_UNIT * theta).round(6)


@dataclass(frozen=True, eq=False)
class Schedule:
    """Whose results count for whom. Both arrays are (agents, agents)."""

    weight: Floats  # [i, j]: how much its score against j counts in i's rating
    centre: Floats  # row i averages the strengths that are held to 0 in i's group

    def points(self, scores: Floats) -> Floats:
        """Add up each agent's scores against the others, each from 0 to 1."""
        return np.asarray(np.einsum("ij,ij->i", self.weight, scores))

    @cached_property
    def most(self) -> Floats:
        """The points of an agent that wins everything."""
        return np.asarray(self.weight.sum(axis=1))

    def fit(self, points: Floats) -> Floats:
        """Find the θ at which those points are expected, by Newton's method."""
        theta = np.log((points + 0.5) / (self.most - points + 0.5))
        # The odds against a spread field are shorter than those against its average member.
        theta -= self.centre @ theta
        theta /= np.sqrt(np.maximum(1 - math.pi / 8 * (self.centre @ theta**2), 0.4))
        chance, residual = self._residual(theta, points)
        size = math.inf
        for _ in range(100):
            if size > 1e-3:  # after a smaller step, the slope is as good as it was
                slope = self._slope(chance)
            step = _solve(slope, residual)
            if (size := np.abs(step).max(initial=0)) < 1e-7:
                return np.asarray(theta + step)
            before = np.linalg.norm(residual)
            chance, residual = self._residual(theta + step, points)
            while np.linalg.norm(residual) > before:
                step /= 2
                chance, residual = self._residual(theta + step, points)
            theta = theta + step
        raise ArithmeticError("The ratings did not converge.")

    def slope(self, theta: Floats) -> Floats:
        """How expected scores move with θ: a Laplacian, made invertible by the centring."""
        return self._slope(_chances(theta))

    @cached_property
    def _pull(self) -> Floats:
        """The centring, on the scale of the Laplacian so that sweeps converge."""
        return np.asarray(self.centre * (1 + self.most[:, None]) / 6)

    def _residual(self, theta: Floats, points: Floats) -> tuple[Floats, Floats]:
        chance = _chances(theta)
        return chance, points - self.points(chance) - self._pull @ theta

    def _slope(self, chance: Floats) -> Floats:
        slope = chance - 1
        slope *= chance
        slope *= self.weight
        np.fill_diagonal(slope, -slope.sum(axis=1))
        slope += self._pull
        return slope


def _chances(theta: Floats) -> Floats:
    """The chance that i beats j, at [i, j]."""
    if np.abs(theta).max(initial=0) > 700:  # a chain of hundreds, each beating the next
        return np.asarray(0.5 + 0.5 * np.tanh(np.subtract.outer(theta, theta) / 2))
    strength = np.exp(theta)
    sums = np.add.outer(strength, strength)
    return np.divide(strength[:, None], sums, out=sums)


def _solve(slope: Floats, residual: Floats) -> Floats:
    """For a large field, generalised conjugate residuals come near enough in a few products."""
    if len(residual) >= SWEEP_FROM:
        step, left, diagonal = np.zeros_like(residual), residual, slope.diagonal().copy()
        tried: list[tuple[Floats, Floats]] = []  # each move and its effect, which has length 1
        while len(tried) < 20:
            if left @ left <= 1e-7 * (residual @ residual):
                return step
            move = left / diagonal
            effect = slope @ move
            for earlier, its_effect in tried:
                overlap = effect @ its_effect
                move, effect = move - overlap * earlier, effect - overlap * its_effect
            length = math.sqrt(effect @ effect)
            if not length:
                break
            tried.append((move / length, effect / length))
            share = left @ effect / length**2
            step, left = step + share * move, left - share * effect
    return np.asarray(np.linalg.solve(slope, residual), float)
