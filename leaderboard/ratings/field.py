"""Who can be compared with whom, and who is ranked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaderboard.ratings.bradley_terry import Schedule
from leaderboard.ratings.results import Bools, Ints
from matches.scoring import Floats

MIN_COMPLETION = 0.8


@dataclass(frozen=True)
class Entrants:
    """What the rules ask about each agent."""

    listed: Bools
    completion: Floats
    trusted: Bools  # its costs are metered or verified
    seniority: Ints  # of two that have met equally few, the lower is dropped first


@dataclass(frozen=True, eq=False)
class Field:
    listed: Bools
    met: Bools  # (agents, agents), among the listed
    group: Ints
    ranked: Bools
    reasons: list[str]  # why each is provisional, if it is

    @cached_property
    def rated(self) -> Bools:
        return np.asarray(self.met.any(axis=1))

    @cached_property
    def peers(self) -> Bools:
        """[i, j]: j is ranked in i's group."""
        return np.asarray(np.equal.outer(self.group, self.group) & self.ranked)

    @cached_property
    def complete(self) -> bool:
        """Whether the ranked agents of each group have all met."""
        return bool(((self.peers & ~self.met).sum(axis=1) <= 1)[self.ranked].all())

    @cached_property
    def schedule(self) -> Schedule:
        """The ranked are rated among themselves and the others around them, without moving them.

        A group with under two ranked agents has no such field, and is rated as a whole.
        """
        anchor = self.ranked | (self.peers.sum(axis=1) < 2)
        centre = np.equal.outer(self.group, self.group) & anchor
        weight = self.met & (anchor | ~anchor[:, None])
        return Schedule(weight.astype(float), centre / centre.sum(axis=1, keepdims=True))

    def ranks(self, ratings: Floats) -> Ints:
        """Equal ratings share the better rank."""
        return self.rank_range(np.greater.outer(ratings, ratings))[0]

    def rank_range(self, above: Bools) -> tuple[Ints, Ints]:
        """The best and worst rank of each agent, given that [i, j] puts i above j."""
        best = 1 + np.count_nonzero(above.T & self.peers, axis=1)
        return best, np.count_nonzero(~above & self.peers, axis=1)


def select(met: Bools, entrants: Entrants, *, rank_all: bool = False) -> Field:
    met = met & entrants.listed & entrants.listed[:, None]
    rated = np.asarray(met.any(axis=1))
    group = _groups(met, entrants.seniority)
    eligible = rated & entrants.trusted & (entrants.completion >= MIN_COMPLETION)
    core = np.zeros_like(rated)
    for number in np.unique(group[eligible]):
        members = np.flatnonzero(eligible & (group == number))
        members = members[np.argsort(entrants.seniority[members])]
        core[members] = _all_met(met[np.ix_(members, members)])
    rivals = np.equal.outer(group, group) & core & ~np.eye(len(met), dtype=bool)
    unmet, size = (rivals & ~met).sum(axis=1), rivals.sum(axis=1)
    facts = zip(rated, unmet, size, entrants.completion, entrants.trusted, strict=True)
    reasons = [_reason(*fact) for fact in facts]
    return Field(entrants.listed, met, group, rated if rank_all else core, reasons)


def reach(links: Bools) -> Bools:
    """[i, j]: a chain of links leads from i to j, or i is j."""
    reached = links | np.eye(len(links), dtype=bool)
    while True:
        steps = reached.astype(np.float32)
        further = steps @ steps > 0
        if np.array_equal(further, reached):
            return np.asarray(reached)
        reached = further


def _groups(met: Bools, seniority: Ints) -> Ints:
    """Numbers from 1 for the sets of agents connected by matches, largest first."""
    connected = reach(met)
    eldest = np.where(connected, seniority, 0).max(axis=1, initial=0)
    return np.unique(-(connected.sum(axis=1) * len(met) + eldest), return_inverse=True)[1] + 1


def _all_met(met: Bools) -> Bools:
    """Drop whoever has met the fewest, the earliest on a tie, until all who are left have met."""
    kept, counts, dropped = np.ones(len(met), bool), met.sum(axis=1), []
    while counts[kept].min() < kept.sum() - 1:
        fewest = np.where(kept, counts, len(met)).argmin()
        kept[fewest] = False
        counts -= met[fewest]
        dropped.append(fewest)
    for agent in reversed(dropped):  # those it had not met may have gone since
        kept[agent] = met[agent, kept].all()
    return kept


def _reason(rated: bool, unmet: int, size: int, completion: float, trusted: bool) -> str:
    reasons = []
    if not rated:
        reasons.append("has no finished match against a listed agent")
    if unmet:
        reasons.append(f"has not met {unmet} of {size} in the ranked field")
    if completion < MIN_COMPLETION:
        share = int(completion * 100 + 1e-9)
        reasons.append(f"completed {share}% of its runs, under the {MIN_COMPLETION:.0%} needed")
    if not trusted:
        reasons.append("has self-reported costs that no admin has verified")
    return "; ".join(reasons)
