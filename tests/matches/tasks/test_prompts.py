from matches.cases import Brief, join_chunks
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


def test_chunks_are_numbered_and_the_prompt_does_not_tell_if_there_is_an_answer():
    source, chunks = join_chunks(["One.", "Two."])
    prompts = {prompt_for(Brief("qa", source, "Who?", (), chunks, flag)) for flag in (True, False)}
    (prompt,) = prompts
    assert "[1] One.\n\n[2] Two." in prompt
    assert "does not give the answer, say so" in prompt


def test_a_hidden_passage_stays_hidden():
    prompt = prompt_for(Brief("qa-hidden", SOURCE, "Who won?", ("Zorbel",)))
    assert "Who won?" in prompt
    assert "curious" not in prompt
    assert "Zorbel" not in prompt
