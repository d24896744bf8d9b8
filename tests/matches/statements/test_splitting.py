import pytest
from hypothesis import given
from hypothesis import strategies as st

from matches.cases import Brief, Case
from matches.statements.splitting import split_statements
from tests.support.samples import PASSAGE, QUESTION, SUMMARY


def read(answer):
    return [statement.hypothesis for statement in split_statements(Case(SUMMARY, answer))]


@pytest.mark.parametrize(
    ("answer", "statements"),
    [
        ("The passage reports that a **ferry** will run [3].", ["A ferry will run."]),
        ("The plan includes:\n- a survey", ["The plan includes: A survey"]),
        ("**Outlook:** The work will take most of a year.", ["The work will take most of a year."]),
        ("It costs £4,200,000, but the date is not specified.", ["It costs £4.2 million,"]),
        ("| Item | Cost |\n|---|---|\n| Ferry | free |", ["The cost of Ferry is free."]),
        ("Thanks for asking! Let me know if you want more detail.", []),
        ("You must pay 5 pounds for the ferry!", ["You must pay 5 pounds for the ferry!"]),
    ],
)
def test_only_what_an_answer_says_about_the_world_is_read(answer, statements):
    assert read(answer) == statements


def test_lines_cannot_all_pass_for_headings():
    assert len(read("Ferry stopped:\nBridge sold:\nMayor left:\nWork ended:")) == 4


def test_a_short_answer_is_read_with_its_question():
    [statement] = split_statements(Case(QUESTION, "11"))
    assert QUESTION.question in statement.hypothesis
    assert "11 months" in statement.source.premise(statement.evidence())


def test_the_evidence_holds_every_word_of_a_merged_sentence():
    merged = "Fenwick, Aldane and the shopkeepers spoke of the grant, the ferry and the riverbed."
    [statement] = split_statements(Case(SUMMARY, merged))
    premise = statement.source.premise(statement.evidence())
    for word in ("Fenwick", "Aldane", "Shopkeepers", "grant", "ferry", "riverbed"):
        assert word in premise
    assert "Tarn" not in premise


_PIECES = [*'|-:#*{}[]"\\,\n .', "ferry", "12", "13:0", "|---|", '{"a": ', "true", "橋。", "\ud800"]
TEXTS = st.lists(st.sampled_from(_PIECES), max_size=30).map("".join)


@given(TEXTS | st.just(PASSAGE), TEXTS, st.sampled_from(["summary", "qa"]))
def test_the_spans_of_any_text_lie_within_it(source, answer, kind):
    for statement in split_statements(Case(Brief(kind, source, "Why?"), answer)):
        claim = statement.claim(1)
        assert 0 <= claim.span[0] < claim.span[1] <= len(answer)
        assert all(0 <= start < end <= len(source) for start, end in claim.evidence)


@pytest.mark.parametrize("form", ["1. {}  \n• {}", "- {}\n  - {}", "2. {}\r\n\r\n   a. {}"])
def test_a_list_item_with_a_list_under_it_is_a_heading(form):
    answer = form.format("Getting across", "A free ferry will run.")
    assert [each.text for each in split_statements(Case(SUMMARY, answer))] == [
        "A free ferry will run."
    ]


def test_a_list_item_before_another_is_a_statement():
    answer = "1. Free ferry\n2. Cycle lane\n- New piers\n- Wider deck"
    said = [each.text for each in split_statements(Case(SUMMARY, answer))]
    assert {"Free ferry", "New piers", "Wider deck"} <= set(said)
