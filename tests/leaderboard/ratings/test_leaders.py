import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from leaderboard.ratings.leaders import leads


@given(st.sets(st.integers(-90, 90), max_size=40), st.data())
def test_each_change_is_traced_to_the_break_even_that_causes_it(powers, data):
    ratios = [1.2**power for power in sorted(powers)]
    changes = [ratio for ratio in ratios if data.draw(st.booleans())]
    found = leads(np.array(ratios * 2), lambda w: (sum(c < w.beta / w.alpha for c in changes),))
    assert [lead.low for lead in found] == [0, *changes]
    assert [lead.high for lead in found] == [*changes, math.inf]
    assert [lead.agent_ids for lead in found] == [(i,) for i in range(len(changes) + 1)]
