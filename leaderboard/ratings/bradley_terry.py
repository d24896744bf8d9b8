"""The Bradley–Terry fit: strengths θ under which each agent's expected score is its real one."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from matches.scoring import Floats

ELO_PER_UNIT = 400 / math.log(10)
# From this many agents up, a few Jacobi sweeps cost less than a factorisation.
SWEEP_FROM = 120


def to_elo(theta: Floats) -> Floats:
    """Put strengths on the Elo scale, rounded so that equal results get equal ratings."""
    return (1000 + ELO_PER_UNIT * theta).round(6)


@dataclass(frozen=True, eq=False)
class Schedule:
    """Whose results count for whom. Both arrays are (agents, agents)."""

    weight: Floats  # [i, j]: how much its score against j counts in i's rating
    centre: Floats  # row i averages the strengths that are held to 0 in i's group

    def fit(self, scores: Floats) -> Floats:
        """Find θ by Newton's method, from each agent's score against each other, 0 to 1."""
        points = np.einsum("ij,ij->i", self.weight, scores)
        theta = np.log((points + 0.5) / (self.weight.sum(axis=1) - points + 0.5))
        chance, residual = self._residual(theta, points)
        for _ in range(100):
            step = _solve(self._slope(chance), residual)
            if np.abs(step).max(initial=0) < 1e-7:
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
        return np.asarray(self.centre * (1 + self.weight.sum(axis=1, keepdims=True)) / 6)

    def _residual(self, theta: Floats, points: Floats) -> tuple[Floats, Floats]:
        chance = _chances(theta)
        return chance, points - np.einsum("ij,ij->i", self.weight, chance) - self._pull @ theta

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
    if len(residual) >= SWEEP_FROM:
        step, left, diagonal = np.zeros_like(residual), residual, slope.diagonal().copy()
        for _ in range(30):
            step += left / diagonal
            left = residual - slope @ step
            if left @ left <= 1e-5 * (residual @ residual):
                return step
    return np.asarray(np.linalg.solve(slope, residual), float)
