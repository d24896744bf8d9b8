from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tournaments.scheduling.pairings import lineups


def meetings(*rounds):
    return Counter(p for matches in rounds for match in matches for p in combinations(match, 2))


@settings(max_examples=10)
@given(st.integers(2, 5), st.integers(0, 12), st.integers(0, 99))
def test_every_pair_meets_in_every_round(players, more, seed):
    for matches in lineups(players + more, players, 2, seed):
        assert {len(set(match)) for match in matches} == {players}
        assert set(meetings(matches)) == set(combinations(range(players + more), 2))


@pytest.mark.parametrize(("entrants", "players", "rounds"), [(7, 3, 1), (4, 3, 4), (3, 3, 2)])
def test_pairs_meet_equally_often_where_they_can(entrants, players, rounds):
    assert len(set(meetings(*lineups(entrants, players, rounds, 0)).values())) == 1


def test_a_large_field_plays_few_of_its_combinations():
    [matches] = lineups(60, 5, 1, 0)
    assert len(matches) < 1.6 * (60 * 59) / (5 * 4)
