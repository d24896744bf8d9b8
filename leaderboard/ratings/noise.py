"""How much each pairing's score owes to the draw of tasks. docs/ratings.md gives the formulas."""

import math
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from leaderboard.ratings.pairings import Pairings
from leaderboard.ratings.results import Bools, Ints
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
        moments = pairings.summed("moments", _moments)
        self.known, self.fixed_points, self.tasks = moments[0] > 0, moments[1], moments[2]
        self.gaps, self.between, self.within = moments[3:5], moments[5:8], moments[8:]
        self._count_lengths()
        self._find_patterns()

    def _count_lengths(self) -> None:
        """Matches of one pairing and one length share their chance, so each is worked out once."""
        pairings = self.pairings
        lengths = np.unique(pairings.results.runs.tasks)
        most = min(len(lengths), int(pairings.matches.max(initial=0)))
        table = pairings.summed(("lengths", most), partial(_lengths, most=most)).reshape(2, -1)
        used = np.flatnonzero(table[0])
        length, self.repeats = table.take(used, axis=1)
        self.of_length = np.tile(np.arange(len(self.tasks)), most).take(used)
        self.sharpness = 1 / np.sqrt(1 / length + 1 / self.tasks[self.of_length])
        self.root_repeats = self.repeats * np.sqrt(length) / math.sqrt(2 * math.pi)

    def _find_patterns(self) -> None:
        """Merge the rounds in which an agent had the same rivals: in a round robin, all of them."""
        pairings, results = self.pairings, self.pairings.results
        runs, agent = results.runs, pairings.agent_of_run
        first, second = results.pairs.first, results.pairs.second
        if len(fixed := _fixed(pairings, self.known)):
            first, second = np.delete(first, fixed), np.delete(second, fixed)
        first, second = first.astype(np.intp), second.astype(np.intp)
        seats = runs.round * pairings.size + agent
        _, a_run, seat = np.unique(seats, return_index=True, return_inverse=True)
        marks = np.random.default_rng(0).integers(2**64, size=(2, pairings.size), dtype=np.uint64)
        signature, rivals = marks[0, agent[a_run]], np.zeros(len(agent), np.uint64)
        for own, rival in ((first, second), (second, first)):
            np.add.at(rivals, own, marks[1, agent].take(rival))
        np.add.at(signature, seat, rivals)
        _, a_seat, pattern = np.unique(signature, return_index=True, return_inverse=True)
        self.pattern_agent = agent[a_run[a_seat]]
        scale = np.sqrt(np.bincount(pattern, runs.tasks[a_run]))
        stands_for = np.isin(seat, a_seat)
        rows = [np.flatnonzero(stands_for.take(side)) for side in (first, second)]
        own = np.concatenate([first.take(rows[0]), second.take(rows[1])])
        rival = np.concatenate([second.take(rows[0]), first.take(rows[1])])
        entries, shape = (pattern[seat].take(own), agent.take(rival)), (len(scale), pairings.size)
        # At [pattern, rival]: their matches in one round, times the root of the pattern's tasks.
        if math.prod(shape) <= DENSE_CELLS:
            counts = np.bincount(entries[0] * shape[1] + entries[1], minlength=math.prod(shape))
            self._rivals = counts.reshape(shape) * scale[:, None]
        else:
            from scipy.sparse import csr_array  # slow to import, and needed only for odd schedules

            self._rivals = csr_array((scale.take(entries[0]), entries), shape=shape)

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
        own, rivals = self.pattern_agent, self._rivals
        if isinstance(rivals, np.ndarray):
            g = rivals * np.negative(sway.T, order="C")[own]
            g[np.arange(len(own)), own] = np.einsum("pr,pr->p", rivals, sway[own])
            shifts = np.linalg.solve(slope, g.T)
            return np.asarray(shifts @ shifts.T / 2)
        pattern, rival = rivals.tocoo().coords
        gained = np.bincount(pattern, rivals.data * sway[own[pattern], rival], len(own))
        values = np.concatenate([gained, -rivals.data * sway[rival, own[pattern]]])
        cells = np.concatenate([np.arange(len(own)), pattern]), np.concatenate([own, rival])
        g, inverse = type(rivals)((values, cells), shape=rivals.shape), np.linalg.inv(slope)
        return np.asarray(inverse @ (g.T @ g).toarray() @ inverse.T / 2)


def _fixed(pairings: Pairings, known: Bools) -> Ints:
    """The pairs that a forfeit decides, which have no noise, in pairings whose noise is known."""
    results, agent = pairings.results, pairings.agent_of_run
    if not results.runs.forfeit.any():
        return np.empty(0, int)
    rows = results.pairs_with(results.runs.forfeit)
    sides = agent[results.pairs.first[rows]], agent[results.pairs.second[rows]]
    return np.asarray(rows[pairings.square(known, known)[sides] > 0])


def _noisy_tasks(pairings: Pairings) -> tuple[Bools, Ints, Ints]:
    """Whether each pairing's noise is known, the fixed pairs, and the tasks of each other pair."""
    tasks = pairings.results.runs.tasks[pairings.results.pairs.first]
    known = pairings.total(tasks) >= MIN_TASKS
    tasks[fixed := _fixed(pairings, known)] = 0
    return known, fixed, tasks


def _moments(pairings: Pairings) -> Floats:
    """Each pairing's fields of `Noise`, from `known` to `within`."""
    results, pairs, total = pairings.results, pairings.results.pairs, pairings.total
    known, fixed, tasks = _noisy_tasks(pairings)
    points = results.outcomes(pairs.take(fixed), Weights())
    fixed_points = np.bincount(pairings.of_pair[fixed], points, len(known))
    played, count = tasks > 0, np.maximum(total(tasks), 1)
    matches = total(played)
    h, c = results.gaps(pairs)
    gaps = np.stack([total(tasks * h), total(tasks * c)]) / count
    h -= gaps[0, pairings.of_pair]
    c -= gaps[1, pairings.of_pair]
    between = np.stack([total(tasks * x * y) for x, y in ((h, h), (h, c), (c, c))])
    within = np.stack([total(played * column) for column in pairs.spread.T])
    widening = (t95(count - 1) / Z95) ** 2
    between = between * widening / np.maximum(matches - 1, 1)
    within = within * widening / np.maximum(count - matches, 1)
    return np.vstack([known, fixed_points, count, gaps, between, within])


def _lengths(pairings: Pairings, most: int) -> Floats:
    """Each pairing's lengths of match, and how often it played each, as (2, most, pairings)."""
    tasks = _noisy_tasks(pairings)[2]
    span = int(tasks.max(initial=0)) + 1
    keys = (pairings.of_pair * np.int64(span) + tasks)[tasks > 0]
    keys, repeats = np.unique(keys, return_counts=True)
    pairing, length = np.divmod(keys, span)
    table = np.zeros((2, most, len(pairings.first)))
    table[:, np.arange(len(keys)) - pairing.searchsorted(pairing), pairing] = length, repeats
    return table
