"""Who can be compared with whom, and who is ranked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaderboard.ratings.bradley_terry import Schedule
from leaderboard.ratings.results import Bools, Ints
from matches.scoring import Floats

MIN_COMPLETION = 0.8


@dataclass(frozen=True)
class Eligibility:
    """What the rules ask about each agent."""

    listed: Bools
    completion: Floats
    trusted: Bools  # its costs are metered or verified
    priced: Bools  # its P is known, as it always is unless the cost is in dollars
    seniority: Ints  # of two that have met equally few, the lower is dropped first
    must_meet: Bools  # [i, j]: they cannot both be ranked unless they have met


@dataclass(frozen=True, eq=False)
class Field:
    listed: Bools
    met: Bools  # (agents, agents), among the listed and any others that are needed to link them
    group: Ints
    ranked: Bools
    reasons: list[str]  # why each is provisional, if it is

    @cached_property
    def rated(self) -> Bools:
        return np.asarray(self.met.any(axis=1))

    @cached_property
    def peers(self) -> Bools:
        """Whether j is ranked in i's group, at [i, j]."""
        return np.asarray(np.equal.outer(self.group, self.group) & self.ranked)

    @cached_property
    def complete(self) -> bool:
        """Whether the ranked agents of each group have all met."""
        return bool(((self.peers & ~self.met).sum(axis=1) <= 1)[self.ranked].all())

    @cached_property
    def schedule(self) -> Schedule:
        """The ranked are rated among themselves and the others around them, without moving them.

        A group is rated as a whole if it has under two ranked agents, or if they are linked only
        through others.
        """
        whole = self.peers.sum(axis=1) < 2
        if not self.complete:
            apart = self.peers & ~reach(self.met & self.ranked & self.ranked[:, None])
            whole |= np.isin(self.group, self.group[apart.any(axis=1) & self.ranked])
        anchor = self.ranked | whole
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


def select(met: Bools, entrants: Eligibility, *, rank_all: bool = False) -> Field:
    """Decide who is ranked. This is the one place where a rank is withheld."""
    counted = entrants.listed | _needed(met, entrants.listed)
    met = met & counted & counted[:, None]
    rated = np.asarray(met.any(axis=1)) & entrants.listed
    group = _groups(met, entrants.seniority)
    eligible = rated & entrants.trusted & entrants.priced & (entrants.completion >= MIN_COMPLETION)
    rivals = np.equal.outer(group, group) & ~np.eye(len(met), dtype=bool)
    owed = rivals & entrants.must_meet & ~met
    core, members = np.zeros_like(rated), np.flatnonzero(eligible)
    members = members[np.argsort(entrants.seniority[members])]
    core[members] = _all_met(owed[np.ix_(members, members)])
    unmet, size = (owed & core).sum(axis=1), (rivals & core).sum(axis=1)
    known = (entrants.completion, entrants.trusted, entrants.priced)
    reasons = [_reason(*facts) for facts in zip(rated, unmet, size, *known, strict=True)]
    return Field(entrants.listed, met, group, rated if rank_all else core, reasons)


def _needed(met: Bools, listed: Bools) -> Bools:
    """The agents of each group that would fall apart, or to one agent, without its unlisted."""
    if listed.all():
        return listed
    among = met & listed & listed[:, None]
    linked = reach(met)
    cut_off = (linked & listed & ~reach(among)).any(axis=1) | ~among.any(axis=1)
    return np.asarray((linked & cut_off & listed).any(axis=1))


def reach(links: Bools) -> Bools:
    """Whether a chain of links leads from i to j, or i is j, at [i, j]."""
    reached = links | np.eye(len(links), dtype=bool)
    while not reached.all():
        steps = reached.astype(np.float32)
        further = steps @ steps > 0
        if np.array_equal(further, reached):
            break
        reached = further
    return np.asarray(reached)


def _groups(met: Bools, seniority: Ints) -> Ints:
    """Numbers from 1 for the sets of agents connected by matches, largest first."""
    connected = reach(met)
    eldest = np.where(connected, seniority, 0).max(axis=1, initial=0)
    return np.unique(-(connected.sum(axis=1) * len(met) + eldest), return_inverse=True)[1] + 1


def _all_met(owed: Bools) -> Bools:
    """Drop whoever owes the most meetings, the earliest on a tie, until none is owed."""
    kept, counts, dropped = np.ones(len(owed), bool), owed.sum(axis=1), []
    while counts[kept].any():
        most = np.where(kept, counts, -1).argmax()
        kept[most] = False
        counts -= owed[most]
        dropped.append(most)
    for agent in reversed(dropped):  # those it had not met may have gone since
        kept[agent] = not owed[agent, kept].any()
    return kept


def _reason(
    rated: bool, unmet: int, size: int, completion: float, trusted: bool, priced: bool
) -> str:
    reasons = []
    if not priced:
        reasons.append("has no known price")
    elif not rated:
        reasons.append("has no finished match")
    if unmet:
        reasons.append(f"has not met {unmet} of {size} in the ranked field")
    if completion < MIN_COMPLETION:
        share = int(completion * 100 + 1e-9)
        reasons.append(f"completed {share}% of its runs, under the {MIN_COMPLETION:.0%} needed")
    if not trusted:
        reasons.append("has self-reported costs that no admin has verified")
    return "; ".join(reasons)
