"""Who meets whom when a match has more than two players."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]
Lineups = list[list[int]]
SEARCH_EFFORT = 2000
"""About how many pairs are placed, over all tries, in looking for one round's best schedule."""


def lineups(entrants: int, players: int, rounds: int, seed: int) -> list[Lineups]:
    """Return each round's matches, as entrant numbers.

    Every pair meets in every round. Where matches cannot cover each pair exactly once, the repeats
    go to the pairs that have met least.
    """
    if players == 2:
        return [[list(pair) for pair in combinations(range(entrants), 2)]] * rounds
    rng = np.random.default_rng(abs(seed))
    tries = max(1, SEARCH_EFFORT // (entrants * (entrants - 1) // 2 * max(1, rounds // 10)))
    above = np.triu_indices(entrants, 1)
    met: Counts = np.zeros((entrants, entrants), dtype=np.int64)
    schedule = []
    for _ in range(rounds):
        covers = (_cover(met, players, rng) for _ in range(tries))
        matches, met = min(
            covers, key=lambda c: (np.ptp(c[1][above]), len(c[0]), c[1][above].var())
        )
        schedule.append(matches)
    return schedule


def _cover(before: Counts, players: int, rng: np.random.Generator) -> tuple[Lineups, Counts]:
    """Choose matches greedily until every pair has met. Also returns the (n, n) meetings."""
    met, size = before.copy(), len(before)
    unmet = ~np.eye(size, dtype=bool)
    owed = np.full(size, size - 1)
    matches = []
    while owed.any():
        lineup = [int(np.argmax(owed + rng.random(size)))]
        while len(lineup) < players:
            # Most new pairs first; then fewest earlier meetings; then chance.
            earlier = met[lineup].sum(axis=0) + rng.random(size)
            gain = unmet[lineup].sum(axis=0) - earlier / (earlier.max() + 1)
            gain[lineup] = -np.inf
            lineup.append(int(np.argmax(gain)))
        block = np.ix_(lineup, lineup)
        owed[lineup] -= unmet[block].sum(axis=1)
        met[block] += 1
        unmet[block] = False
        matches.append(sorted(lineup))
    return matches, met
