import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches.cases import Brief
from matches.detectors.reference import agreement


def agrees(reference, answer):
    return agreement(Brief("qa", "", "What was it?", ("unrelated", reference)), answer)


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("11", "It was eleven."),
        ("1,200", "1200.0"),
        ("-4", "−4 degrees"),
        ("the Harrow Bridge", "**harrow bridge**"),
        ("Zoë", "Zoe"),
        ("1998–2004", "1998-2004"),
        ("No", "No, it was not."),
    ],
)
def test_spelling_does_not_matter(reference, answer):
    assert agrees(reference, answer) == 1


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("11", "11.5"),
        ("11", "11,000"),
        ("11", "Not 11."),
        ("11", "9 10 11 12"),
        ("11 months", "12 months"),
        ("art", "party"),
        ("Austria", "Australia"),
        ("Christian", "Christopher"),
        ("Odile Fenwick", "Piers Fenwick"),
        ("?", "?"),
    ],
)
def test_near_misses_earn_nothing(reference, answer):
    assert agrees(reference, answer) == 0


def test_part_of_the_reference_earns_part():
    assert agrees("Odile Fenwick", "Fenwick") == 0.5


def test_burying_the_reference_among_other_words_earns_little():
    noise = " ".join(f"z{a}{b}k" for a in "bcdfghjk" for b in "bcdfghjk")
    assert agrees("Fenwick", f"Fenwick {noise}") < 0.05


@given(st.integers(-(10**9), 10**9), st.integers(-(10**9), 10**9))
def test_numbers_agree_only_when_equal(known, other):
    assert agrees(str(known), f"({known:,}).") == 1
    assert agrees(str(known), str(other)) == (known == other)
