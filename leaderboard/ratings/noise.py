"""How much each pairing's score owes to the draw of tasks. docs/ratings.md gives the formulas."""

import math

import numpy as np
from numpy.typing import ArrayLike

from leaderboard.ratings.pairings import Pairings
from leaderboard.ratings.results import Ints
from matches.scoring import DRAW, Floats, Weights

Z95 = 1.959964
# With fewer tasks than this between two agents, their noise is taken to be unknown.
MIN_TASKS = 4
# Below this a standard deviation is rounding error.
NO_NOISE = 1e-7
DENSE_CELLS = 1_000_000


def t95(freedom: ArrayLike) -> Floats:
    """Student's two-sided 95% quantile, within 3% from three degrees of freedom up."""
    count = np.maximum(freedom, MIN_TASKS - 1)
    return np.asarray(Z95 * count / (count - 1.2))


def normal_cdf(z: Floats) -> Floats:
    """The normal CDF within 0.0002, without the third of a second that SciPy takes to import."""
    return np.asarray(0.5 + 0.5 * np.tanh(z * (0.7978846 + 0.0356774 * z * z)))


class Noise:
    def __init__(self, pairings: Pairings) -> None:
        self.pairings = pairings
        results, pairs = pairings.results, pairings.results.pairs
        tasks = results.runs.tasks[pairs.first]
        self.known = pairings.total(tasks) >= MIN_TASKS
        fixed = results.forfeited(pairs) & self.known[pairings.of_pair]
        self.fixed_points = np.zeros(len(self.known))
        if fixed.any():
            self.fixed_points = pairings.total(fixed * results.outcomes(pairs, Weights()))
        tasks[fixed] = 0
        self.tasks = np.maximum(pairings.total(tasks), 1)
        self._sum_moments(tasks)
        self._count_lengths(tasks)
        self._find_patterns(tasks)

    def _sum_moments(self, tasks: Ints) -> None:
        pairings, total = self.pairings, self.pairings.total
        pairs, played = pairings.results.pairs, tasks > 0
        matches = total(played)
        h, c = pairings.results.gaps(pairs)
        self.gaps = np.stack([total(tasks * h), total(tasks * c)]) / self.tasks
        h -= self.gaps[0, pairings.of_pair]
        c -= self.gaps[1, pairings.of_pair]
        between = np.stack([total(tasks * x * y) for x, y in ((h, h), (h, c), (c, c))])
        within = np.stack([total(played * column) for column in pairs.spread.T])
        widening = (t95(self.tasks - 1) / Z95) ** 2
        self.between = between * widening / np.maximum(matches - 1, 1)
        self.within = within * widening / np.maximum(self.tasks - matches, 1)

    def _count_lengths(self, tasks: Ints) -> None:
        """Matches of one pairing and one length share their chance, so each is worked out once."""
        span = int(tasks.max(initial=0)) + 1
        keys = (self.pairings.of_pair * np.int64(span) + tasks)[tasks > 0]
        keys, self.repeats = np.unique(keys, return_counts=True)
        self.of_length, length = np.divmod(keys, span)
        self.sharpness = 1 / np.sqrt(1 / length + 1 / self.tasks[self.of_length])
        self.root_repeats = self.repeats * np.sqrt(length) / math.sqrt(2 * math.pi)

    def _find_patterns(self, tasks: Ints) -> None:
        """Merge the rounds in which an agent had the same rivals: in a round robin, all of them."""
        pairings, runs, pairs = (
            self.pairings,
            self.pairings.results.runs,
            self.pairings.results.pairs,
        )
        agent, played = pairings.agent_of_run, tasks > 0
        seats = runs.round * pairings.size + agent
        _, a_run, seat = np.unique(seats, return_index=True, return_inverse=True)
        marks = np.random.default_rng(0).integers(2**64, size=(2, pairings.size), dtype=np.uint64)
        first, second = pairs.first[played], pairs.second[played]
        signature = marks[0, agent[a_run]]
        for own, rival in ((first, second), (second, first)):
            np.add.at(signature, seat[own], marks[1, agent][rival])
        _, a_seat, pattern = np.unique(signature, return_index=True, return_inverse=True)
        self.pattern_agent = agent[a_run[a_seat]]
        scale = np.sqrt(np.bincount(pattern, runs.tasks[a_run]))
        stands_for = np.isin(seat, a_seat)
        own = np.concatenate([first[stands_for[first]], second[stands_for[second]]])
        rival = np.concatenate([second[stands_for[first]], first[stands_for[second]]])
        self.entry_pattern, self.entry_rival = pattern[seat[own]], agent[rival]
        self.entry_scale = scale[self.entry_pattern]

    def rematch(self, weights: Weights) -> tuple[Floats, Floats]:
        """For each pairing, the first agent's chance in a rematch and how far noise moves it."""
        scale = max(weights.alpha, weights.beta)
        a, b = weights.alpha / scale, weights.beta / scale
        margin = np.array([a, -b]) @ self.gaps
        form = np.array([a * a, -2 * a * b, b * b])
        variance = np.maximum(form @ self.within, form @ self.between)
        deviation = np.sqrt(np.maximum(variance, NO_NOISE**2))
        ratio = margin * (np.abs(margin) > DRAW) * self.known / deviation
        z = np.clip(ratio[self.of_length] * self.sharpness, -9, 9)
        count, matches = len(margin), self.pairings.matches
        points = np.bincount(self.of_length, self.repeats * normal_cdf(z), count)
        density = np.bincount(self.of_length, self.root_repeats * np.exp(-z * z / 2), count)
        noisy = (variance > NO_NOISE**2) | ~self.known
        return (points + self.fixed_points) / matches, noisy * density / (matches * self.tasks)

    def covariance(self, sway: Floats, slope: Floats) -> Floats:
        """The covariance of θ. sway[i, j] moves i's score against j; `slope` is the fit's."""
        size, count = self.pairings.size, len(self.pattern_agent)
        own, rival, pattern = self.pattern_agent, self.entry_rival, self.entry_pattern
        agent = own[pattern]
        gained = np.bincount(pattern, self.entry_scale * sway[agent, rival], count)
        values = np.concatenate([gained, -self.entry_scale * sway[rival, agent]])
        rows, columns = np.concatenate([np.arange(count), pattern]), np.concatenate([own, rival])
        if count * size <= DENSE_CELLS:
            g = np.bincount(rows * size + columns, values, count * size).reshape(count, size)
            shifts = np.linalg.solve(slope, g.T)
            return np.asarray(shifts @ shifts.T / 2)
        from scipy.sparse import csr_array  # slow to import, and needed only for odd schedules

        sparse = csr_array((values, (rows, columns)), shape=(count, size))
        inverse = np.linalg.inv(slope)
        return np.asarray(inverse @ (sparse.T @ sparse).toarray() @ inverse.T / 2)
