"""Decides who plays on in a tournament that stops once its first places are settled.

To test whether an agent is better than a rival, imagine staking a fixed share of one's wealth on
it, task after task, to win in proportion to the gap in Q. If it is no better, the chance that the
wealth ever grows K-fold is at most 1/K, however often one looks (Ville's inequality).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from matches import scoring
from matches.scoring import Cost, Floats, Weights

Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]

RISK = 0.05
"""The most that the chance may be of settling a place in favour of a worse agent."""
STAKES = (0.97, 0.8, 0.5, 0.25, 0.1)
"""The best stake depends on the gap, so the wealth is split evenly between these."""
TIE_BREAK_ERRORS = 3


@dataclass(frozen=True, slots=True)
class Rule:
    places: int
    contenders_only: bool
    most_rounds: int
    entrants: int
    """How many began, including any that have left since."""
    weights: Weights
    cost: Cost = "mashq"


@dataclass(frozen=True, slots=True)
class NextStep:
    targets: Ints
    """How many rounds each agent is to have played. If that is what they have, play ends."""
    settled: bool = False


def decide(measures: Floats, played: Ints, rankable: Bools, rule: Rule) -> NextStep:
    """Agent i has played the first `played[i]` of these (rounds, agents, tasks, 7) measures.

    Only an agent that is `rankable` can take a place, or put another out.
    """
    if not played.all():
        return NextStep(np.maximum(played, 1))
    matches = _Matches(measures, played, rule)
    # Only the likeliest holders are tested, which keeps the work linear in the size of the field.
    margins = matches.gaps(int(played.argmax())).sum(axis=(0, 2)) / played
    tested = [i for i in np.argsort(margins, kind="stable") if rankable[i]][: rule.places + 3]
    # Each holder of a place could be wrongly beaten by any other entrant, so these share the risk.
    needed = math.log(rule.places * max(rule.entrants - 1, 1) / RISK)
    beats = np.zeros((len(played), len(played)), bool)
    for agent in tested:
        beats[agent] = matches.log_wealth(agent) >= needed
    contending = beats.sum(axis=0) < rule.places
    settled = _in_order(beats, contending & rankable, rule.places)
    playing, latest = contending | (not rule.contenders_only), int(played.max())
    if (behind := playing & (played < latest)).any() and not (settled and rule.contenders_only):
        return NextStep(_further(played, behind, latest))
    if not settled and latest < rule.most_rounds:
        return NextStep(np.where(playing, min(latest + 1 + latest // 10, rule.most_rounds), played))
    recalled = _tie_breakers(matches, tested, rule.places)
    return NextStep(_further(played, recalled, latest), settled)


def _further(played: Ints, chosen: Bools, latest: int) -> Ints:
    return np.where(chosen, np.minimum(played + 1 + played // 4, latest), played)


def _in_order(beats: Bools, rest: Bools, places: int) -> bool:
    """Return whether each place has one agent that beats all those who are left."""
    for _ in range(min(places, int(rest.sum()) - 1)):
        holders = np.flatnonzero(rest & (beats[:, rest].sum(axis=1) == rest.sum() - 1))
        if not len(holders):
            return False
        rest = rest & (np.arange(len(rest)) != holders[0])
    return True


class _Matches:
    def __init__(self, measures: Floats, played: Ints, rule: Rule) -> None:
        self.played, self._weights = played, rule.weights
        self._h, self._forfeits = measures[..., scoring.H], scoring.forfeits(measures)
        self._costs = scoring.charged(measures, rule.cost)
        self._means = self._costs.mean(axis=2, keepdims=True)
        self._widest = rule.weights.alpha + self._costs.shape[-1] * rule.weights.beta

    def met(self, agent: int) -> Bools:
        """Mark the (rounds, rivals) matches that the agent has played."""
        both = np.minimum(self.played, self.played[agent])
        return np.asarray(np.arange(len(self._h))[:, None] < both)

    def gaps(self, agent: int) -> Floats:
        """Return the agent's (rounds, rivals, tasks) lead in Q, whose mean is a match's margin."""
        largest = np.maximum(self._means, self._means[:, [agent]])
        shares = (self._costs[:, [agent]] - self._costs) / np.where(largest > 0, largest, 1)
        # A task with an unmarked answer is level in H, and an unknown cost in P.
        h, p = np.nan_to_num(self._h[:, [agent]] - self._h), np.nan_to_num(shares.sum(axis=-1))
        # A forfeit loses its match at any weights. It counts as half the widest gap on each task.
        own, theirs = self._forfeits[:, [agent], None], self._forfeits[..., None]
        conceded = np.subtract(theirs, own, dtype=float) * self._widest / 2
        gaps = np.where(own | theirs, conceded, scoring.q_score(h, p, self._weights))
        return np.asarray(gaps * self.met(agent)[..., None])

    def log_wealth(self, agent: int) -> Floats:
        """A task may cost many times the mean. So wide a gap shrinks all stakes on that rival."""
        gaps = self.gaps(agent)
        returns = gaps / np.maximum(np.abs(gaps).max(axis=(0, 2), keepdims=True), self._widest)
        by_stake = [np.log1p(stake * returns).sum(axis=(0, 2)) for stake in STAKES]
        return np.asarray(np.logaddexp.reduce(by_stake, axis=0) - math.log(len(STAKES)))

    def could_upset(self, agent: int) -> Bools:
        """Mark the rivals that have at least about one chance in 100 of winning a match."""
        gaps, matches = self.gaps(agent), self.met(agent).sum(axis=0)
        size = gaps.shape[2]
        mean, square = ((gaps**power).sum(axis=(0, 2)) / (matches * size) for power in (1, 2))
        variance = np.maximum(square - mean**2, 0) * (1 + 1 / matches) / size
        return np.asarray(mean <= 2.33 * np.sqrt(variance))

    def points(self, agent: int) -> Floats:
        """Return the agent's (rounds, rivals) results: 1, ½ or 0, and 0 where they did not meet."""
        margins = self.gaps(agent).mean(axis=2) / self._widest
        return np.asarray(
            (np.sign(margins) * (abs(margins) > scoring.DRAW) + 1) / 2 * self.met(agent)
        )


def _tie_breakers(matches: _Matches, leaders: list[int], places: int) -> Bools:
    """Mark the agents whose unplayed matches could still change the order of the first places.

    The standings order agents by their share of the points against each rival. Between two close
    leaders, one lucky win by a rival that left after three rounds would otherwise decide it.
    """
    played, latest = matches.played, matches.played.max()
    points = {agent: matches.points(agent) for agent in leaders}
    close = {agent: matches.could_upset(agent) for agent in leaders}
    totals = {a: (points[a].sum(axis=0) / np.minimum(played, played[a])).sum() for a in leaders}
    order, recalled = sorted(leaders, key=lambda a: -totals[a]), np.zeros(len(played), bool)
    for place, upper in enumerate(order[:places]):
        for lower in order[place + 1 : place + 3]:
            both = matches.met(upper) & matches.met(lower)
            count = both.sum(axis=0)
            # A few like results may be luck, unless the rival is far behind both leaders.
            doubt = (close[upper] | close[lower]) / 2
            spread = (((points[upper] - points[lower]) ** 2 * both).sum(axis=0) + doubt) / (
                count + 1
            )
            variances = spread * (1 / count - 1 / latest)
            if totals[upper] - totals[lower] < TIE_BREAK_ERRORS * math.sqrt(variances.sum()):
                recalled |= variances >= variances.max() / 2
                recalled[[upper, lower]] = True
    return recalled
