import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches.values import figures, numbers


def restates(said, source):
    return all(any(map(number.restates, numbers(source))) for number in numbers(said))


@pytest.mark.parametrize(
    ("said", "source"),
    [
        ("$7,400,000", "$7.4 million"),
        ("$7.40 million", "$7.4m"),
        ("£3bn", "three billion pounds"),
        ("48 staff", "Forty-eight staff"),
        ("over 1,500 homes", "1,562 homes"),
        ("6.3%", "6.27 percent"),
        ("2 million", "from 2 to 3 million"),
    ],
)
def test_a_value_may_be_spelled_or_rounded_differently(said, source):
    assert numbers(said)
    assert restates(said, source)


@pytest.mark.parametrize(
    ("said", "source"),
    [
        ("$7.4 billion", "$7.4 million"),
        ("$4.7 million", "$7.4 million"),
        ("$1 billion", "$1.9 billion"),
        ("in 2000", "in 2001"),
        ("40 staff", "41 staff"),
        ("6.2%", "6.3%"),
    ],
)
def test_a_changed_value_is_no_restatement(said, source):
    assert not restates(said, source)


@given(st.integers(0, 10**14))
def test_thousands_separators_change_no_value(number):
    assert [found.value for found in figures(f"{number:,} or {number}.")] == [number, number]


@given(st.text("0123456789,. $-kmb٣²", max_size=60) | st.text(max_size=30))
def test_every_number_of_any_text_restates_itself(text):
    assert all(number.restates(number) for number in numbers(text))
