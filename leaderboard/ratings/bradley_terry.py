"""The Bradley–Terry fit: strengths θ under which each agent's expected score is its real one."""

import math
from dataclasses import dataclass

import numpy as np

from matches.scoring import Floats

ELO_PER_UNIT = 400 / math.log(10)


def to_elo(theta: Floats) -> Floats:
    """Rounded, so that agents with equal results get equal ratings."""
    return (1000 + ELO_PER_UNIT * theta).round(6)


@dataclass(frozen=True, eq=False)
class Schedule:
    """Whose results count for whom. Both arrays are (agents, agents)."""

    weight: Floats  # [i, j]: how much its score against j counts in i's rating
    centre: Floats  # row i averages the strengths that are held to 0 in i's group

    def fit(self, scores: Floats) -> Floats:
        """θ by Newton's method, from [i, j] scores between 0 and 1."""
        lead = np.einsum("ij,ij->i", self.weight, 2 * scores - 1)
        theta = np.zeros(len(lead))
        edge, misfit = self._misfit(theta, lead)
        for _ in range(100):
            step = np.linalg.solve(self._slope(edge), misfit)
            if np.abs(step).max(initial=0) < 1e-6:
                return np.asarray(theta + step)
            before = np.linalg.norm(misfit)
            edge, misfit = self._misfit(theta + step, lead)
            while np.linalg.norm(misfit) > before:
                step /= 2
                edge, misfit = self._misfit(theta + step, lead)
            theta = theta + step
        raise ArithmeticError("The ratings did not converge.")

    def slope(self, theta: Floats) -> Floats:
        """How expected scores move with θ: a Laplacian, made invertible by the centring."""
        return self._slope(_edge(theta))

    def _misfit(self, theta: Floats, lead: Floats) -> tuple[Floats, Floats]:
        edge = _edge(theta)
        return edge, (lead - np.einsum("ij,ij->i", self.weight, edge)) / 2 - self.centre @ theta

    def _slope(self, edge: Floats) -> Floats:
        links = (edge * edge - 1) * self.weight / 4
        np.fill_diagonal(links, -links.sum(axis=1))
        return np.asarray(links + self.centre)


def _edge(theta: Floats) -> Floats:
    """[i, j]: i's chance of beating j, less j's of beating i."""
    return np.tanh(np.subtract.outer(theta / 2, theta / 2))
