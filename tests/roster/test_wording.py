import pytest

from roster.wording import counted, dollars


@pytest.mark.parametrize(
    ("usd", "text"), [(0.9, "$0.90"), (5, "$5.00"), (1e-5, "$0.00001"), (1e6, "$1,000,000.00")]
)
def test_a_sum_has_its_cents_and_no_exponent(usd, text):
    assert dollars(usd) == text


def test_a_count_agrees_with_its_noun():
    assert [counted(n, "round") for n in (0, 1, 2000)] == ["0 rounds", "1 round", "2,000 rounds"]
