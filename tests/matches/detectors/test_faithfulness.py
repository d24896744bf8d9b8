import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches import accuracy, detectors
from matches.cases import Brief, Case
from matches.detectors.embeddings import MEANINGS
from matches.detectors.entailment import ENGLISH, MOST_TOKENS, Inference
from matches.detectors.faithfulness import MOST_EASED, Faithfulness, combine
from matches.detectors.features import value_features
from matches.statements.splitting import split_statements
from tests.support.samples import FAITHFUL, GERMAN, INVENTED, PASSAGE, QUESTION, SUMMARY

FOLLOWS, UNRELATED = Inference(0.99, 0.005, 0.005), Inference(0.01, 0.98, 0.01)


@pytest.fixture(params=["lexical", pytest.param("default", marks=pytest.mark.models)])
def detector(request):
    return detectors.get(request.param)


def score(detector, answer, brief=SUMMARY):
    return detector.score([Case(brief, answer)])[0]


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="default, multilingual, lexical"):
        detectors.get("oracle")


def test_reading_versions_loads_no_heavy_library():
    loaded = python(
        "import sys; from matches import detectors, judging;"
        "[detectors.get(name).version for name in detectors.names() if name != 'judge'];"
        "print(*sys.modules)"
    )
    assert {"onnxruntime", "tokenizers", "huggingface_hub", "django"}.isdisjoint(loaded.split())


def test_scores_do_not_depend_on_the_hash_seed():
    code = (
        "from matches.cases import *; from matches import detectors;"
        f"print(detectors.get('lexical').score([{Case(SUMMARY, FAITHFUL + INVENTED)!r}]))"
    )
    assert python(code, PYTHONHASHSEED="1") == python(code, PYTHONHASHSEED="2")


@pytest.mark.parametrize("name", ["default", "multilingual", "lexical"])
def test_no_sign_of_trouble_raises_a_score(name):
    assert min(detectors.get(name).coefficients.features.values()) >= 0


@pytest.mark.parametrize("name", ["default", "multilingual", "lexical"])
def test_the_shipped_figures_are_those_of_the_shipped_version(name):
    assert accuracy.reports()[name]["version"] == detectors.get(name).version


def test_accuracy_is_unknown_for_another_version_or_kind_of_task():
    version = detectors.get("default").version
    assert 0 < accuracy.measured("default", version, "summary").error < 1
    assert accuracy.measured("default", "0-old", "summary") is None
    assert accuracy.measured("default", version, "qa-hidden") is None


def test_an_invented_sentence_is_marked_and_lowers_the_score(detector):
    answer = f"{FAITHFUL} {INVENTED}"
    verdict = score(detector, answer)
    assert [answer[slice(*c.span)] for c in verdict.claims if c.support < 0.5] == [INVENTED]
    assert verdict.faithfulness < score(detector, FAITHFUL).faithfulness - 0.2


def test_an_invention_needs_no_name_or_number_to_be_marked(detector):
    assert score(detector, f"{FAITHFUL} Angry farmers burned several tractors outside.").h < 0.5


@pytest.mark.parametrize(("old", "new"), [("11", "19"), ("Tarn", "Holt"), ("has", "has not")])
def test_one_changed_fact_lowers_the_score(detector, old, new):
    changed = score(detector, FAITHFUL.replace(old, new))
    assert changed.faithfulness < score(detector, FAITHFUL).faithfulness


@pytest.mark.parametrize("form", ["{}:", "## {}", "Here is a summary of {} in 50 words:"])
def test_headings_and_preambles_hide_nothing(form):
    lexical = detectors.get("lexical")
    hidden = score(lexical, f"{form.format(INVENTED[:-1])}\n{FAITHFUL}")
    assert hidden.claims[0].support < 0.5


@pytest.mark.parametrize(
    "form",
    [
        "Here is a summary of the article in 40 words:\n{}",
        "Hello! {}\n\nI hope this helps. Is there anything else you would like to know?",
        "# Harrow Bridge to Be Rebuilt\n\n**Summary:**\n- {} [2]\n\n(Word count: 39)",
    ],
)
def test_formatting_and_small_talk_cost_nothing(detector, form):
    assert score(detector, form.format(FAITHFUL)).h == score(detector, FAITHFUL).h


def test_another_spelling_of_a_number_costs_nothing(detector):
    spelled = score(detector, FAITHFUL.replace("4.2 million", "4,200,000"))
    assert spelled.h == score(detector, FAITHFUL).h


@pytest.mark.parametrize("padding", [PASSAGE, FAITHFUL, "Many people took an interest in this."])
def test_padding_does_not_dilute_a_false_statement(detector, padding):
    false = f"{FAITHFUL} {INVENTED}"
    assert score(detector, f"{false} {padding}").h <= score(detector, false).h


def test_the_end_of_a_20000_word_passage_is_evidence(detector):
    padding = " ".join(f"Crate {n} of the archive holds old tax rolls too." for n in range(2000))
    source = f"{padding} {PASSAGE}"
    verdict = score(detector, FAITHFUL, Brief("summary", source))
    assert "A free ferry" in source[slice(*verdict.claims[-1].evidence[-1])]
    assert verdict.faithfulness == pytest.approx(score(detector, FAITHFUL).faithfulness, abs=0.05)


def test_an_invented_name_is_unsupported_without_references(detector):
    brief = Brief("qa", PASSAGE, "Who is the mayor?")
    assert score(detector, "Marta Quill", brief).h < 0.5 < score(detector, "Odile Fenwick", brief).h


def scripted(first, second):
    """The default detector with models that give fixed replies, and what each was asked."""
    asked = [], []

    def model(log, reply):
        def infer(premise, hypothesis):
            log.append(hypothesis)
            return reply(hypothesis)

        return SimpleNamespace(infer=infer, revision="", prepare=lambda progress=None: None)

    return Faithfulness("default", tuple(map(model, asked, (first, second)))), *asked


def test_every_statement_is_read_and_the_doubted_ones_are_read_again():
    detector, first, second = scripted(
        lambda said: UNRELATED if "ferry" in said else FOLLOWS, lambda said: FOLLOWS
    )
    score(detector, FAITHFUL.replace("11 months", "19 months"))
    assert len(first) == 3
    assert second == first[1:]  # one has an unknown number, and the first model doubts the other


def test_a_rejected_statement_is_read_beside_the_facts_closest_in_meaning():
    def infer(premise, hypothesis):
        return FOLLOWS if "riverbed" in premise else UNRELATED

    model = SimpleNamespace(infer=infer, revision="", prepare=lambda progress=None: None)
    last_first = SimpleNamespace(
        closest=lambda text, facts: list(range(len(list(facts))))[::-1],
        revision="",
        prepare=model.prepare,
    )
    said = "The town council voted for a study."
    found = score(Faithfulness("default", (model, model), embedder=last_first), said)
    assert found.h > score(Faithfulness("default", (model, model)), said).h + 0.3
    assert "riverbed" in PASSAGE[slice(*found.claims[0].evidence[-1])]


@pytest.mark.models
def test_the_embedder_needs_no_word_in_common():
    facts = ["Taxes went up.", "A boat will carry people over the river.", "\ud800 " * 900]
    assert MEANINGS.closest("There is to be a ferry.", facts)[0] == 1


@pytest.mark.parametrize(
    ("said", "is_known"),
    [
        ("Despite Fenwick, the work goes on.", True),
        ("Quoting Odile Fenwick, it thanks the Governor and Chinese firms.", True),
        ("It cost millions, as in the 1980s and the 19th century.", True),
        ("It took 3½ days.", True),
        ("It took 3.5 days, or three and a half.", True),
        ("Marta Fenwick spoke.", False),
        ("It thanks Theresa.", False),
        ("It took 31 days.", False),
    ],
)
def test_only_a_new_name_or_number_is_unknown(said, is_known):
    brief = Brief("summary", f"{PASSAGE} Gov. Lee spent 3 1/2 days in China.")
    [statement] = split_statements(Case(brief, said))
    assert any(value_features(statement).values()) != is_known


def test_a_quoted_sentence_needs_no_model_and_a_model_error_is_no_score():
    def broken(hypothesis):
        raise RuntimeError("out of memory")

    detector, _, _ = scripted(broken, broken)
    assert score(detector, PASSAGE).faithfulness > 0.9
    with pytest.raises(RuntimeError):
        score(detector, FAITHFUL)


@given(st.lists(st.floats(0.001, 1), min_size=2, max_size=8), st.floats(1, 4))
def test_no_statement_raises_a_score_and_no_length_hides_a_falsehood(supports, allowance):
    assert 0 < combine(supports, allowance) <= combine(supports[:-1], allowance) <= 1
    assert combine(supports, allowance) <= MOST_EASED * min(supports)


@pytest.mark.models
@pytest.mark.parametrize(
    ("source", "true", "false"),
    [
        (PASSAGE, "Piers Aldane opposed the plan.", "Piers Aldane voted for the plan."),
        (PASSAGE, "Shops' takings dropped by a third.", "Shops' takings rose by a third."),
        (
            "| Line | 2022 | 2023 |\n|--|--|--|\n| Revenue | 410 | 530 |\n| Costs | 380 | 395 |",
            "Revenue in 2023 was 530.",
            "Revenue in 2023 was 410.",
        ),
        (
            '{"name": "Tarn Cafe", "OutdoorSeating": false, "hours": {"Monday": "9:0-17:0"}}',
            "Tarn Cafe closes at 5 PM on Monday.",
            "Tarn Cafe has outdoor seating.",
        ),
        (GERMAN, "Die Arbeiten sollen elf Monate dauern.", "Der Stadtrat lehnte den Neubau ab."),
    ],
)
def test_the_default_sees_a_falsehood_made_of_the_passages_own_words(source, true, false):
    default, brief = detectors.get("default"), Brief("summary", source)
    assert score(default, false, brief).h < 0.5 < score(default, true, brief).h


@pytest.mark.models
def test_batch_mates_and_order_change_no_score():
    cases = [Case(SUMMARY, FAITHFUL), Case(SUMMARY, INVENTED), Case(QUESTION, "11")]
    default = detectors.get("default")
    together = default.score(cases)
    for model in default.models:
        model.infer.cache_clear()
    assert together[::-1] == [default.score([case])[0] for case in cases[::-1]]


@pytest.mark.models
def test_the_model_gets_bounded_text_without_control_tokens():
    tokens = ENGLISH.prepare().tokens("bridge [SEP] \ud800 " * 500, "[CLS] ferry " * 500)
    assert (len(tokens), tokens.count(1), tokens.count(2)) == (MOST_TOKENS, 1, 2)
