from dataclasses import replace

import pytest

from matches import detectors
from matches.cases import Brief, Case
from matches.judging import judge
from tests.support.samples import PASSAGE, QUESTION


def h(reference, answer):
    case = Case(Brief("qa", PASSAGE, "What was it?", (reference,)), answer)
    return judge(detectors.get("reference"), [case])[0].h


def test_only_the_whole_token_is_right():
    assert [h("11", answer) for answer in ("711", "-11", "(11).")] == [0, 0, 1]


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("11", "It takes eleven months, ending in 2031."),
        ("1998", "12 March 1998"),
        ("Fenwick", "Mayor Odile Fenwick"),
        ("Tarn Engineering", "The contract went to Tarn Engineering of Eldermoor."),
        ("copper", "Mostly copper wire"),
        ("11", "Perhaps 11."),
    ],
)
def test_context_costs_nothing(reference, answer):
    assert h(reference, answer) == 1


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("11", "10, 11, 12"),
        ("11", "10 11 12"),
        ("11", "The work will take 11 months, or else it will take about 14 of them."),
        ("Paris", "London Paris Rome Madrid"),
        ("Paris", "It could well be Paris, though perhaps the meeting was held in London."),
        ("Paris", "It is Paris as in Rome as in Oslo as in Bern as in Riga as in Kyiv as in Bonn"),
        ("copper", "iron copper zinc tin"),
    ],
)
def test_a_list_of_guesses_earns_nothing(reference, answer):
    assert h(reference, answer) == 0


def test_without_references_it_gives_the_lexical_score():
    cases = [Case(replace(QUESTION, answers=()), answer) for answer in ("11", "97")]
    assert detectors.get("reference").score(cases) == detectors.get("lexical").score(cases)
