import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from leaderboard.ratings.eligibility import Eligibility, select


@given(st.integers(0, 999), st.integers(1, 12), st.floats(0, 1))
def test_the_ranked_have_all_met_and_everyone_else_is_told_why(seed, size, density):
    rng = np.random.default_rng(seed)
    met = np.triu(rng.random((size, size)) < density, 1)
    listed, trusted = rng.random((2, size)) < 0.9
    completion = rng.choice([0.5, 0.8, 1], size)
    everyone, must_meet = np.ones(size, bool), np.ones((size, size), bool)
    field = select(
        met | met.T,
        Eligibility(listed, completion, trusted, everyone, rng.permutation(size), must_meet),
    )
    _, component = connected_components(field.met)
    assert (np.equal.outer(field.group, field.group) == np.equal.outer(component, component)).all()
    assert field.complete
    assert (listed & trusted & (completion >= 0.8))[field.ranked].all()
    assert [not reason for reason in field.reasons] == field.ranked.tolist()
