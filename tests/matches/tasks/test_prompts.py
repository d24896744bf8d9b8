from matches.cases import Brief
from matches.checks.summaries import FEWEST_WORDS
from matches.tasks.prompts import prompt_for

SOURCE = "A {curious}  passage\nwith 100% odd spacing."


def test_a_summary_prompt_holds_the_source_verbatim_and_the_rules():
    prompt = prompt_for(Brief("summary", SOURCE))
    assert SOURCE in prompt
    assert f"{FEWEST_WORDS} words" in prompt


def test_a_question_prompt_never_holds_the_reference():
    prompt = prompt_for(Brief("qa", SOURCE, "Who {won}?", ("Zorbel",)))
    assert SOURCE in prompt
    assert "Who {won}?" in prompt
    assert "Zorbel" not in prompt


def test_a_hidden_passage_stays_hidden():
    prompt = prompt_for(Brief("qa-hidden", SOURCE, "Who won?", ("Zorbel",)))
    assert "Who won?" in prompt
    assert "curious" not in prompt
    assert "Zorbel" not in prompt
