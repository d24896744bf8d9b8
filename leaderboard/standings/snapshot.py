"""A board at one moment, with everything that has been worked out from it."""

from collections.abc import Sequence
from threading import Semaphore

import numpy as np

from leaderboard.ratings import field
from leaderboard.ratings.field import Field
from leaderboard.ratings.noise import Noise
from leaderboard.ratings.pairings import Pairings
from leaderboard.ratings.results import Ints
from leaderboard.standings.loading import Loaded
from leaderboard.standings.memo import Memo
from leaderboard.standings.profiles import Profile
from matches.scoring import Floats


class Snapshot:
    """A board's results at one moment. Agents are numbered by their place in `profiles`."""

    def __init__(self, board_id: int, loaded: Loaded, profiles: list[Profile]) -> None:
        self.board_id = board_id
        self.loaded = loaded
        self.results = results = loaded.results
        self.withdrawn = loaded.withdrawn
        self.profiles = profiles
        self.index = {profile["agent_id"]: i for i, profile in enumerate(profiles)}
        self.pairings = Pairings(results, np.array(list(self.index), int))
        self.alphabetical = _places(self._column("agent"))
        # Three, so that a flood of cheap results pushes out nothing dearer.
        self.kept = Memo(32)  # what every request needs
        self.slow = Memo(24)  # OpenSkill and sensitivity
        self.recent = Memo(32)  # tables
        self.earlier = Memo(2)  # snapshots of the past, each up to as large as this one
        # A fit of 500 agents takes 30 MB, and more at once would finish no sooner.
        self.fitting = Semaphore(2)

    @property
    def noise(self) -> Noise:
        return self.kept.get("noise", lambda: Noise(self.pairings))

    def field(self, unverified: bool, retired: bool) -> Field:
        return self.kept.get((unverified, retired), lambda: self._select(unverified, retired))

    def match_means(self, field_: Field) -> tuple[Floats, Floats]:
        """Each agent's mean H and mean P over its matches with listed agents."""
        return self.kept.get(("means", field_), lambda: self.pairings.means(field_.met))

    def pairs_of(self, agent_id: int) -> Ints:
        """The rows of `results.pairs` in which the agent plays."""
        return self.pairs_between([agent_id], list(self.index))

    def pairs_between(self, some_ids: Sequence[int], other_ids: Sequence[int]) -> Ints:
        """The rows of `results.pairs` in which one of some agents meets one of the others."""
        some, others = (np.isin(list(self.index), ids) for ids in (some_ids, other_ids))
        return self.pairings.rows_between(np.flatnonzero(some), np.flatnonzero(others))

    def _column(self, name: str, dtype: type | None = None) -> np.ndarray:
        return np.array([profile[name] for profile in self.profiles], dtype)

    def _select(self, unverified: bool, retired: bool) -> Field:
        matches = self.pairings.square(self.pairings.matches, self.pairings.matches).sum(axis=1)
        costs = [-self._column(name, float) for name in ("seconds", "reviews", "calls", "tokens")]
        entrants = field.Entrants(
            listed=~self._column("retired", bool) | retired,
            completion=self._column("completion_rate", float),
            trusted=self._column("metered", bool) | self._column("verified", bool),
            # Names decide only between agents whose measurements are all equal.
            seniority=_places(-self.alphabetical, *costs, self._column("mean_h", float), matches),
        )
        return field.select(self.pairings.met, entrants, rank_all=unverified)


def _places(*keys: np.ndarray) -> Ints:
    """Each item's place from 0 when sorted by `keys`, the last of which counts most."""
    return np.argsort(np.lexsort(keys))
