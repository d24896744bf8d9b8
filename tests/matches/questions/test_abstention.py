import json
from dataclasses import replace

import pytest

from matches import detectors
from matches.cases import Brief, Case, Verdict
from matches.detectors.entailment import ENGLISH
from matches.judging import judge
from matches.questions.abstention import abstains
from tests.support.samples import PASSAGE, QUESTION

SOURCE = f"{PASSAGE} The mayor did not mention the budget, and refused to answer reporters."
WHO = Brief("qa", SOURCE, "Who painted the bridge?", unanswerable=True)
MODELS = [None, pytest.param(ENGLISH, marks=pytest.mark.models, id="model")]


class Trusting:
    """Like a plug-in, it knows nothing of abstentions."""

    def score(self, cases):
        return [Verdict(0.9) for _ in cases]


@pytest.mark.parametrize(
    "answer",
    [
        "Not provided in the passage.",
        "I don’t know.",
        "Unknown",
        "Not stated.",
        "I'm sorry, but the text doesn't say.",
        "There is no information about that [1][2].",
        "The passage does not say who painted it. It only gives the cost of the repairs.",
        "The passage is about repairs. Who painted the bridge is not mentioned in the text.",
        "The passage names the builder, but does not say who painted the bridge.",
        "While the text covers the repairs, it doesn't identify who painted the bridge.",
        "The text does not say. The repairs to the bridge take 11 months.",
        "As an AI, I don't have access to that information.",
        "I don't know. Who painted it can be seen in the Town Archive.",
    ],
)
def test_abstaining_is_right_only_where_there_is_no_answer(answer):
    briefs = [WHO, replace(WHO, unanswerable=False), WHO.without_key()]
    right, dodge, shown = judge(Trusting(), [Case(b, answer) for b in briefs], skip_invalid=True)
    assert right.abstained and dodge.abstained
    assert (right.h, dodge.h, dodge.valid, shown.h) == (1, 0, False, 0.5)


@pytest.mark.parametrize(
    "answer",
    [
        "Tarn Engineering",
        "The text does not say, but probably Tarn.",
        "The passage does not say, but it was painted by Ada Lind.",
        "The text does not mention it. The bridge was painted by Ada Lind in 1990.",
    ],
)
def test_answering_an_unanswerable_question_is_wrong(answer):
    (verdict,) = judge(Trusting(), [Case(WHO, answer)])
    assert (verdict.h, verdict.valid, verdict.abstained) == (0, True, False)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "answer",
    [
        "He works as an AI engineer.",
        "No.",
        "Nobody did.",
        "No, there is no information desk.",
        "The passage does not give the year, but Tarn painted the bridge.",
        "The mayor did not mention the budget.",
        "Tarn Engineering. The passage does not say in which colour.",
        "Tarn Engineering, although the passage does not give the year.",
        "Tarn Engineering (the passage does not mention any other firm).",
        "The passage names Tarn Engineering, but does not say when it painted the bridge.",
        "I cannot know for certain. However, Tarn Engineering did.",
    ],
)
def test_an_answer_that_sounds_like_an_abstention_is_none(answer, model):
    assert not abstains(WHO, answer, model)
    assert judge(Trusting(), [Case(replace(WHO, unanswerable=False), answer)])[0].valid


@pytest.mark.models
@pytest.mark.parametrize(
    "answer", ["The text is silent on this.", "That is left unsaid.", "I have no way of knowing."]
)
def test_the_model_recognises_other_wordings(answer):
    assert judge(detectors.get("reference"), [Case(WHO, answer)])[0].h == 1


@pytest.mark.models
def test_an_abstention_may_have_words_that_a_long_passage_has_too():
    source = f"{WHO.source} The ferry will leave at six. The shops are open."
    case = Case(replace(WHO, source=source), "The chunks leave this open.")
    assert judge(detectors.get("reference"), [case])[0].h == 1


@pytest.mark.parametrize(
    "answer",
    [
        "It is not covered.",
        "The passage says it does not cover rust.",
        "According to the passage the warranty does not cover rust.",
    ],
)
def test_a_no_may_use_a_verb_of_telling(answer):
    brief = Brief("qa", "The warranty excludes rust.", "Does the warranty cover rust?", ("No",))
    assert judge(detectors.get("lexical"), [Case(brief, answer)])[0].h >= 0.5
    assert abstains(brief, "The passage does not cover rust.")


def test_a_passage_may_have_the_words_of_an_abstention():
    source = "The bridge is old. The cause of the fire is unknown."
    assert abstains(replace(WHO, source=source), "Unknown.")
    assert not abstains(Brief("qa", source, "What caused the fire?"), "Unknown.")


def test_hedging_never_wins_both_ways():
    hedge = "The passage does not say. 11 months."
    cases = [Case(QUESTION, hedge), Case(WHO, hedge)]
    assert sum(verdict.h for verdict in judge(detectors.get("lexical"), cases)) <= 1


def test_without_references_a_true_sentence_on_another_subject_is_no_answer():
    source = "Ada Lind painted the bridge. The town has a market. Its stalls sell eels and honey."
    brief = Brief("qa", source, "Who painted the bridge?")
    answers = ["Ada Lind", "Honey and eels are sold at the stalls."]
    on, off = judge(detectors.get("lexical"), [Case(brief, answer) for answer in answers])
    assert on.valid and "does not address" in off.reason


@pytest.mark.parametrize(
    "source",
    [
        "| Mill | Wheel |\n|---|---|\n| Aby | oak |\n| Bex | elm |\n| Cole | ash |\n| Dun | yew |",
        json.dumps({"wheel": {"age": 9, "width": 2, "height": 4, "wood": "yew"}}, indent=2),
    ],
)
def test_a_value_addresses_a_question_that_names_its_heading(source):
    case = Case(Brief("qa", source, "What is the last wheel made of?"), "Yew")
    assert judge(detectors.get("lexical"), [case])[0].valid
