"""A board at one moment, with everything that has been worked out from it."""

import math
from collections.abc import Sequence
from threading import Semaphore

import numpy as np

from leaderboard.ratings.eligibility import Eligibility, Field, select
from leaderboard.ratings.noise import Z95, Noise
from leaderboard.ratings.pairings import BY_QUALITY, Pairings, Sums
from leaderboard.ratings.results import Ints
from leaderboard.standings.detector import DetectorFacts
from leaderboard.standings.loading import Loaded
from leaderboard.standings.memo import Memo
from leaderboard.standings.profiles import Entrants, Profile
from matches.models import Board
from matches.scoring import Floats


class BoardSnapshot:
    """A board's results at one moment. Agents are numbered by their place in `profiles`."""

    def __init__(
        self, board: Board, loaded: Loaded, entrants: Entrants, earlier: Sums | None = None
    ) -> None:
        """`earlier` are the sums of the state that `loaded` may have been built on."""
        self.board_id = board.id
        self.detector = DetectorFacts.of(
            board.detector, board.detector_version, board.kind, board.task_set_id
        )
        self._entrants, profiles = entrants, entrants.profiles
        self.loaded = loaded
        self.results = results = loaded.results
        self.withdrawn = loaded.withdrawn
        self.profiles = profiles
        self.index = {profile["agent_id"]: i for i, profile in enumerate(profiles)}
        ids, usual = np.array(list(self.index), int), (board.weights, BY_QUALITY)
        earlier = None if loaded.changed is None else earlier
        self.pairings = Pairings(results, ids, earlier, loaded.changed or (), usual)
        self.alphabetical = _places(self.column("agent"))
        # Three, so that a flood of cheap results pushes out nothing dearer.
        self.kept = Memo(32)  # what every request needs
        self.slow = Memo(24)  # OpenSkill and sensitivity
        self.recent = Memo(32)  # tables
        self.earlier = Memo(2)  # snapshots of the past, each up to as large as this one
        # A fit of 500 agents takes 30 MB, and more at once would finish no sooner.
        self.fitting = Semaphore(2)

    def profile(self, agent_id: int) -> Profile:
        return self.profiles[self.index[agent_id]]

    @property
    def noise(self) -> Noise:
        return self.kept.get("noise", lambda: Noise(self.pairings))

    def field(self, unverified: bool, retired: bool) -> Field:
        return self.kept.get((unverified, retired), lambda: self._select(unverified, retired))

    def mean_p(self, field_: Field) -> Floats:
        """Each agent's mean P over its matches in the field."""
        return self.kept.get(("p", field_), lambda: self.pairings.mean_p(field_.met))

    def h_margin(self, agent_id: int, other_id: int) -> float:
        """The gap in mean H between two agents that the draw of tasks could explain."""
        low, high = sorted([self.index[agent_id], self.index[other_id]])
        pairings, noise = self.pairings, self.noise
        for at in np.flatnonzero((pairings.first == low) & (pairings.second == high) & noise.known):
            return Z95 * math.sqrt(
                max(noise.within[0, at], noise.between[0, at], 0) / noise.tasks[at]
            )
        own = [self.profiles[i] for i in (low, high)]
        return math.hypot(*(max(p["h_high"] - p["mean_h"], p["mean_h"] - p["h_low"]) for p in own))

    def pairs_of(self, agent_id: int) -> Ints:
        """The rows of `results.pairs` in which the agent plays."""
        return self.results.pairs_with(self.results.runs.agent == agent_id)

    def pairs_between(self, some_ids: Sequence[int], other_ids: Sequence[int]) -> Ints:
        """The rows of `results.pairs` in which one of some agents meets one of the others."""
        agent, pairs = self.results.runs.agent, self.results.pairs
        some, others = np.isin(agent, some_ids), np.isin(agent, other_ids)
        rows = self.results.pairs_with(some)
        first, second = pairs.first[rows], pairs.second[rows]
        return np.asarray(rows[some[first] & others[second] | others[first] & some[second]])

    def in_tournament(self, tournament_id: int, rows: Ints | None = None) -> Ints:
        """The rows of `results.pairs`, or of `rows`, that belong to the tournament.

        A match belongs to the tournament of its later run, which may have been catching up.
        """
        pairs, runs = self.results.pairs, self.results.runs
        own = runs.tournament == tournament_id
        if rows is None:
            rows = self.results.pairs_with(own)
        first, second = pairs.first[rows], pairs.second[rows]
        return np.asarray(rows[own[np.where(runs.id[first] > runs.id[second], first, second)]])

    def column(self, name: str, dtype: type | None = None) -> np.ndarray:
        return np.array([profile[name] for profile in self.profiles], dtype)

    def _select(self, unverified: bool, retired: bool) -> Field:
        matches = self.pairings.by_agent(self.pairings.matches, self.pairings.matches)
        costs = [-self.column(name, float) for name in ("seconds", "reviews", "calls", "tokens")]
        active = ~self.column("retired", bool)
        present = active & ~self._entrants.dead
        entrants = Eligibility(
            listed=active | retired,
            priced=~np.isnan(self.column("usd", float)) | (self.results.cost != "usd"),
            must_meet=self._entrants.together & present & present[:, None],
            completion=self.column("completion_rate", float),
            trusted=self.column("metered", bool) | self.column("verified", bool),
            # Names decide only between agents whose measurements are all equal.
            seniority=_places(-self.alphabetical, *costs, self.column("mean_h", float), matches),
        )
        return select(self.pairings.met, entrants, rank_all=unverified)


def _places(*keys: np.ndarray) -> Ints:
    """Each item's place from 0 when sorted by `keys`, the last of which counts most."""
    return np.argsort(np.lexsort(keys))
