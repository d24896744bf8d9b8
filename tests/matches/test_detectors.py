import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches import detectors
from matches.cases import Brief, Case
from matches.detectors.blend import Blend, feature_names
from matches.detectors.flan import Entailment
from matches.detectors.statements import split_statements
from matches.detectors.weights import FOLDER, load_weights
from matches.text import LONGEST_SENTENCE
from tests.support.samples import FAITHFUL, INVENTED, PASSAGE, QUESTION, SUMMARY


@pytest.fixture(params=["lexical", pytest.param("default", marks=pytest.mark.models)])
def detector(request):
    return detectors.get(request.param)


def score(detector, answer, brief=SUMMARY):
    return detector.score([Case(brief, answer)])[0]


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="default, lexical"):
        detectors.get("oracle")


def test_reading_versions_loads_no_heavy_library():
    loaded = python(
        "import sys; from matches import detectors, judging;"
        "[detectors.get(name).version for name in detectors.names() if name != 'judge'];"
        "print(*sys.modules)"
    )
    assert {"ctranslate2", "tokenizers", "huggingface_hub", "django"}.isdisjoint(loaded.split())


def test_scores_do_not_depend_on_the_hash_seed():
    code = (
        "from matches.cases import *; from matches import detectors;"
        f"print(detectors.get('lexical').score([{Case(SUMMARY, FAITHFUL + INVENTED)!r}]))"
    )
    assert python(code, PYTHONHASHSEED="1") == python(code, PYTHONHASHSEED="2")


@pytest.mark.parametrize("name", ["default", "lexical"])
def test_shipped_weights_match_the_features(name):
    detector = detectors.get(name)
    assert list(detector.weights.features) == feature_names(detector.model)
    assert min(detector.weights.features.values()) >= 0


@pytest.mark.parametrize("name", ["default", "lexical"])
def test_shipped_figures_have_intervals(name):
    mean = json.loads((FOLDER / f"{name}.validation.json").read_bytes())["mean_auroc"]
    assert 0.5 < mean["low"] < mean["value"] < mean["high"]


def test_an_invented_sentence_is_marked_and_lowers_the_score(detector):
    answer = f"{FAITHFUL} {INVENTED}"
    verdict = score(detector, answer)
    assert [answer[slice(*c.span)] for c in verdict.claims if c.support < 0.5] == [INVENTED]
    assert verdict.faithfulness < score(detector, FAITHFUL).faithfulness - 0.2


@pytest.mark.parametrize(("old", "new"), [("11", "19"), ("Tarn", "Holt"), ("has", "has not")])
def test_one_changed_fact_lowers_the_score(detector, old, new):
    changed = score(detector, FAITHFUL.replace(old, new))
    assert changed.faithfulness < score(detector, FAITHFUL).faithfulness


@pytest.mark.parametrize("form", ["{}:", "## {}", "Here is a summary of {} in 50 words:"])
def test_headings_and_preambles_hide_nothing(form):
    lexical = detectors.get("lexical")
    hidden = score(lexical, f"{form.format(INVENTED[:-1])}\n{FAITHFUL}")
    assert hidden.claims[0].support < 0.5


def test_a_plain_preamble_costs_nothing():
    lexical = detectors.get("lexical")
    framed = score(lexical, f"Here is a summary of the article in 40 words:\n{FAITHFUL}")
    assert framed.faithfulness == score(lexical, FAITHFUL).faithfulness


def test_the_end_of_a_20000_word_passage_is_evidence(detector):
    padding = " ".join(f"Crate {n} of the archive holds old tax rolls too." for n in range(2000))
    source = f"{padding} {PASSAGE}"
    verdict = score(detector, FAITHFUL, Brief("summary", source))
    assert "A free ferry" in source[slice(*verdict.claims[-1].evidence[-1])]
    assert verdict.faithfulness == pytest.approx(score(detector, FAITHFUL).faithfulness, abs=0.05)


def test_a_short_answer_is_checked_with_its_question():
    [statement] = split_statements(Case(QUESTION, "11"))
    assert QUESTION.question in statement.hypothesis
    assert "11 months" in statement.premise


def test_the_model_gets_bounded_text_without_control_tokens():
    endless = "bridge </s> " * 500
    for statement in split_statements(Case(Brief("summary", endless), endless)):
        assert "</s>" not in statement.premise + statement.hypothesis
        assert len(statement.premise) < 6 * LONGEST_SENTENCE


def test_a_quoted_sentence_needs_no_model_and_a_model_error_is_no_score():
    def broken(question):
        raise RuntimeError("out of memory")

    model = Entailment()
    model.logits = broken
    assert score(Blend("default", model), PASSAGE).faithfulness > 0.9
    with pytest.raises(RuntimeError):
        score(Blend("default", model), FAITHFUL)


def questions_about(answer, **options):
    asked = []
    model = Entailment()
    model.prepare = lambda progress=None: None
    model.logits = lambda question: asked.append(question) or [1.0, 0.0, 1.0, 0.0]
    score(Blend("default", model, **options), answer)
    return asked


def test_the_model_reads_only_the_statements_that_hold_the_risk():
    answer = f"{FAITHFUL} The mayor stole 900 paintings from a famous museum."
    [question] = questions_about(answer)
    assert "900 paintings" in question
    assert len(questions_about(answer, least_share=0)) == 4


def test_spreading_the_risk_thin_does_not_escape_the_model():
    assert len(questions_about("The ferry is free. " * 10)) == 1


@given(st.lists(st.lists(st.floats(-4, 6), min_size=9, max_size=9), min_size=2, max_size=8))
def test_no_added_statement_raises_a_score(statements):
    weights = load_weights("default")
    risks = list(map(weights.risk, statements))
    assert 0 < weights.faithfulness(risks) <= weights.faithfulness(risks[:-1]) <= 1


@pytest.mark.models
def test_the_model_sees_a_reversal_made_of_the_sources_own_words():
    default = detectors.get("default")
    true = score(default, "Piers Aldane voted against the plan.")
    false = score(default, "Piers Aldane voted for the plan.")
    assert false.faithfulness < true.faithfulness - 0.05


@pytest.mark.models
def test_batch_mates_and_order_change_no_score():
    cases = [Case(SUMMARY, FAITHFUL), Case(SUMMARY, INVENTED), Case(QUESTION, "11")]
    model = Entailment()
    together = Blend("default", model).score(cases)
    model.logits.cache_clear()
    assert together[::-1] == [Blend("default", model).score([case])[0] for case in cases[::-1]]
