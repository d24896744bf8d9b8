import numpy as np
import pytest

from benchmarks.year import WEEKS, Year


@pytest.mark.django_db
def test_through_a_year_of_changes_every_live_agent_is_ranked_and_intervals_hold():
    year = Year(seed=0)
    for week in range(1, WEEKS + 1):
        due = year.week()
        if week % 13 == 0:
            assert {agent.id for agent in due} <= year.rows().keys()
    assert len(due) > 20
    assert year.dead
    assert np.mean(year.covered(rounds=300)) >= 0.9
