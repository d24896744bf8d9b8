import pytest
from hypothesis import given
from hypothesis import strategies as st

from roster.reasoning import strip_reasoning


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (" One.\n\nTwo. ", "One.\n\nTwo."),
        ("<think>Lyon?\nNo.</think>\nParis", "Paris"),
        ("Paris <THINKING>or is it", "Paris"),
        ("Lyon? No.</think>Paris", "Paris"),
        ("A<think>x</think>B<think>y</think>", "A B"),
        ("<think>" * 50_000, ""),
    ],
    ids=["none", "closed", "unclosed", "unopened", "several", "flood"],
)
def test_only_the_answer_is_left(text, answer):
    assert strip_reasoning(text) == answer


ANALYSIS = "<|channel|>analysis<|message|>Lyon? No.<|end|><|start|>assistant"
CALL = "<|channel|>commentary to=map <|constrain|>json<|message|>{}<|call|><|start|>assistant"
FINAL = "<|channel|>final<|message|>Paris"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (ANALYSIS + FINAL, "Paris"),
        (f"{ANALYSIS}{CALL}{FINAL}<|return|>", "Paris"),
        (f"Lyon? No.<|end|><|start|>assistant{FINAL}<|end|><|start|>assistant{CALL}", "Paris"),
        (ANALYSIS, ""),
        ("analysisLyon? No.assistantfinalParis", "Paris"),
        ("analysiswe think.assistantcommentary{}assistantfinal42", "42"),
        ("analysisLyon, or is it", ""),
        ("finalParis", "Paris"),
        ("analysis of the final", "analysis of the final"),
        ("finally, the <|channel|> token", "finally, the <|channel|> token"),
    ],
)
def test_only_the_final_channel_of_gpt_oss_is_left(text, answer):
    assert strip_reasoning(text) == answer


@given(st.lists(st.sampled_from(["<think>", "</think>", "<thi", "nk>", "a", " "])).map("".join))
def test_stripping_twice_changes_nothing(text):
    once = strip_reasoning(text)
    assert strip_reasoning(once) == once == once.strip()
