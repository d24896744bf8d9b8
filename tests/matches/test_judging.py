import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches import detectors
from matches.cases import Brief, Case
from matches.checks import LONGEST_ANSWER
from matches.judging import judge
from tests.support.samples import FAITHFUL, INVENTED, PASSAGE, QUESTION, SUMMARY

LEXICAL = detectors.get("lexical")


def verdict(answer, brief=SUMMARY, **options):
    return judge(LEXICAL, [Case(brief, answer)], **options)[0]


def test_reasoning_is_neither_checked_nor_scored():
    assert verdict(f"<think>I don't know. {INVENTED}</think>\n{FAITHFUL}") == verdict(FAITHFUL)


def test_an_invalid_answer_keeps_its_faithfulness_but_earns_nothing():
    copy = verdict(PASSAGE)
    assert copy.faithfulness > 0.5
    assert (copy.valid, copy.h) == (False, 0)


def test_invalid_answers_can_skip_the_detector():
    skipped = verdict(PASSAGE, skip_invalid=True)
    assert (skipped.faithfulness, skipped.claims) == (0, ())
    assert skipped.reason == verdict(PASSAGE).reason


@pytest.mark.parametrize("skip", [False, True])
def test_verdicts_keep_their_order_and_ignore_their_batch_mates(skip):
    answers = [FAITHFUL, "", f"{FAITHFUL} {INVENTED}", PASSAGE, "IDK"] * 15
    together = judge(LEXICAL, [Case(SUMMARY, answer) for answer in answers], skip_invalid=skip)
    assert together == [verdict(answer, skip_invalid=skip) for answer in answers]


@pytest.mark.parametrize("unit", ["a", "1", "The bridge fell. ", ". ", "\n", "\ufdfa", "1,"])
def test_a_huge_answer_is_invalid_and_read_only_in_part(unit):
    huge = verdict(f"Bridge {unit * (200_000 // len(unit))} end")
    assert not huge.valid
    assert all(claim.span[1] <= LONGEST_ANSWER for claim in huge.claims)


@pytest.mark.parametrize(("answer", "right"), [("711", False), ("-11", False), ("(11).", True)])
def test_only_the_reference_as_a_whole_token_earns_anything(answer, right):
    found = verdict(answer, QUESTION)
    assert found.valid
    assert found.h > 0.5 if right else found.h == 0


@given(st.sampled_from(["summary", "qa", "qa-hidden"]), st.text(), st.text(), st.text(), st.text())
def test_any_text_gets_a_verdict_in_range(kind, source, question, reference, answer):
    found = verdict(answer, Brief(kind, source, question, (reference,)))
    assert 0 <= found.h <= found.faithfulness <= 1
