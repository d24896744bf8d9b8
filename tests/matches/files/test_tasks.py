import csv
import datetime
import io
import json

import numpy as np
import openpyxl
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from matches.files import list_columns, read_rows
from matches.files.answers import ANSWER_COLUMNS, case_of
from matches.files.rows import structured
from matches.files.tasks import TASK_COLUMNS, brief_of, doubts_about
from roster.errors import Refused

MILL, WHEEL = "The mill opened in 1911.", "Its wheel is oak."
ASKED = "When did it open?"


def saved(rows, suffix):
    """As pandas would save them: in a table, a list or an object is printed as Python."""
    if suffix == "parquet":
        parquet.write_table(pyarrow.Table.from_pylist(rows), out := io.BytesIO())
        return out.getvalue()
    if suffix == "csv":
        csv.writer(text := io.StringIO()).writerows([rows[0], *(row.values() for row in rows)])
        return text.getvalue().encode()
    return ("\n".join(map(json.dumps, rows)) if suffix == "jsonl" else json.dumps(rows)).encode()


def rows_in(content, suffix="json", **chosen):
    return list(read_rows(f"f.{suffix}", saved(content, suffix), TASK_COLUMNS.renamed(chosen)))


def tasks(content, suffix="json", **chosen):
    briefs = (brief_of(row, "text") for row in rows_in(content, suffix, **chosen))
    return [
        ([b.source[start:end] for start, end in b.chunks] or b.source, b.question, list(b.answers))
        for b in briefs
    ]


LAYOUTS = {
    "RAGAS 0.1": {
        "question": ASKED,
        "contexts": [MILL, WHEEL],
        "answer": "1920",
        "ground_truth": "1911",
    },
    "RAGAS": {
        "user_input": ASKED,
        "retrieved_contexts": [MILL, WHEEL],
        "reference_contexts": [MILL],
        "response": "1920",
        "reference": "1911",
    },
    "RAGAS test set": {
        "user_input": ASKED,
        "retrieved_contexts": None,
        "reference_contexts": [MILL, WHEEL],
        "reference": "1911",
    },
    "DeepEval": {
        "input": ASKED,
        "actual_output": "1920",
        "expected_output": "1911",
        "retrieval_context": f"{MILL}|{WHEEL}",
        "context": MILL,
    },
    "DeepEval goldens": {
        "input": ASKED,
        "expected_output": "1911",
        "retrieval_context": None,
        "context": [MILL, WHEEL],
        "source_file": "a.pdf",
    },
    "DeepEval by its aliases": {
        "input": ASKED,
        "expectedOutput": "1911",
        "retrievalContext": None,
        "context": [MILL, WHEEL],
    },
    "FinanceBench": {
        "question": ASKED,
        "answer": "1911",
        "evidence": [{"evidence_text": t, "evidence_page_num": 3} for t in (MILL, WHEEL)],
    },
    "PubMedQA on Hugging Face": {
        "question": ASKED,
        "context": {"contexts": [MILL, WHEEL], "labels": ["A", "B"]},
        "final_decision": "1911",
    },
}


@pytest.mark.parametrize("suffix", ["json", "jsonl", "csv", "parquet"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_tools_files_need_no_flags(layout, suffix):
    assert tasks([LAYOUTS[layout]] * 2, suffix) == [([MILL, WHEEL], ASKED, ["1911"])] * 2


@pytest.mark.parametrize(
    "context",
    [
        [["Mill", [MILL, f" {WHEEL}"]], ["Oak", ["A tree."]]],
        {"title": ["Mill", "Oak"], "sentences": [[MILL, f" {WHEEL}"], ["A tree."]]},
    ],
)
@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_hotpotqa_has_a_chunk_for_each_article(context, suffix):
    row = {"_id": "5a", "question": ASKED, "answer": "1911", "context": context}
    chunks = [f"Mill\n{MILL} {WHEEL}", "Oak\nA tree."]
    assert tasks([row], suffix) == [(chunks, ASKED, ["1911"])]


TABLE = "| Part | Wood |\n|---|---|\n| Wheel | Oak |"


@pytest.mark.parametrize(
    "chunks",
    [[MILL, TABLE, WHEEL], [TABLE, MILL], ["Home | Mill", WHEEL], [TABLE.replace(" ", "")]],
)
def test_deepevals_joined_chunks_may_hold_bars(chunks):
    ((found, _, _),) = tasks([{"input": ASKED, "retrieval_context": "|".join(chunks)}], "csv")
    assert found == (chunks if chunks[1:] else chunks[0])


def test_the_records_are_found_among_other_lists():
    run = {"testCases": [LAYOUTS["DeepEval by its aliases"]], "metricsScores": [{"metric": "F"}]}
    assert tasks(run | {"testPassed": 1}) == [([MILL, WHEEL], ASKED, ["1911"])]


@pytest.mark.parametrize(
    "cell", [np.array([{"text": MILL}, {"text": WHEEL}]), list(np.array([MILL, WHEEL]))]
)
def test_chunks_as_numpy_prints_them(cell):
    assert tasks([{"evidence": cell}], "csv")[0][0] == [MILL, WHEEL]


@pytest.mark.parametrize("name", ["answerable", "Is answerable", "isAnswerable"])
def test_a_column_may_say_which_questions_do_have_an_answer(name):
    rows = rows_in([{"text": MILL, "question": ASKED, name: flag} for flag in (True, "no", "")])
    assert [brief_of(row, "text").unanswerable for row in rows] == [False, True, False]


def test_squad_has_a_task_for_each_question():
    qas = [
        {"id": "a", "question": ASKED, "answers": [{"text": "1911"}] * 2, "is_impossible": False},
        {"id": "b", "question": "Who?", "answers": [], "is_impossible": True},
    ]
    rows = rows_in({"data": [{"title": "Mill", "paragraphs": [{"context": MILL, "qas": qas}]}]})
    briefs = [brief_of(row, "text") for row in rows]
    assert [(b.source, b.answers, b.unanswerable) for b in briefs] == [
        (MILL, ("1911",), False),
        (MILL, (), True),
    ]
    assert (rows[1].text("id"), rows[1].where) == ("b", "Item 1, paragraph 1, question 2")


@pytest.mark.parametrize(
    ("answers", "unanswerable"),
    [({"text": []}, True), ("{'text': array([], dtype=object)}", True), ([], False), ("", False)],
)
def test_only_squads_empty_list_marks_a_question_unanswerable(answers, unanswerable):
    (row,) = rows_in([{"context": MILL, "question": "Who?", "answers": answers}])
    assert brief_of(row, "text").unanswerable is unanswerable


def test_records_kept_under_their_ids():
    (row,) = rows_in({"77": {"QUESTION": "Oak?", "CONTEXTS": [WHEEL], "final_decision": "yes"}})
    assert (row.text("id"), brief_of(row, "text").answers) == ("77", ("yes",))


@pytest.mark.parametrize("column", [list, lambda cells: dict(enumerate(cells))])
def test_whole_columns_are_not_taken_for_chunks(column):
    found = tasks({"context": column([MILL, WHEEL]), "question": column(["A?", "B?"])})
    assert found == [(MILL, "A?", []), (WHEEL, "B?", [])]


def test_a_record_or_a_table_is_a_passage():
    found = tasks([{"text": text} for text in ({"wood": "Ök"}, '{"a":1}', TABLE, "[1] A [2]")])
    assert [text for text, _, _ in found] == ['{"wood": "Ök"}', '{"a":1}', TABLE, "[1] A [2]"]


@pytest.mark.parametrize("column", ["Expected Answer", "reference_answer", "correct_answer"])
def test_a_column_of_right_answers_comes_before_answer(column):
    assert tasks([{"context": MILL, "answer": "1920", column: "1911"}])[0][2] == ["1911"]


def test_a_models_answer_is_no_reference_unless_it_is_chosen():
    content = [{"question": ASKED, "contexts": [MILL], "answer": "1920"}]
    (row,) = rows_in(content)
    assert tasks(content) == [([MILL], ASKED, [])]
    assert "answer was not read" in next(doubts_about(row, brief_of(row, "text")))
    assert tasks(content, answers="answer") == [([MILL], ASKED, ["1920"])]


@pytest.mark.parametrize(
    ("column", "cell", "references"),
    [
        ("answer", "ls | wc", ["ls | wc"]),
        ("answers", "ls | wc", ["ls", "wc"]),
        ("answers", "du | sort", ["du | sort"]),
        ("answer", "[2, 5]", ["[2, 5]"]),
        ("answer", "[sic]", ["[sic]"]),
        ("answer", "['a', \"b's\"]", ["a", "b's"]),
        ("answers", "['a' 'b']", ["a", "b"]),
        ("answers", "[2, 5]", ["2", "5"]),
        ("answer", False, ["no"]),
    ],
)
def test_references_are_split_only_where_they_are_a_list(column, cell, references):
    assert tasks([{"text": "Run du | sort.", "question": "?", column: cell}])[0][2] == references


@given(st.lists(st.text(max_size=12), max_size=4))
def test_any_list_of_texts_is_read_back_however_it_was_printed(texts):
    numpy = f"[{' '.join(map(repr, texts))}]"
    assert structured(repr(texts)) == structured(json.dumps(texts)) == structured(numpy) == texts


def test_a_printed_list_survives_line_breaks_and_no_break_spaces():
    assert structured("['a\nb',\xa0'c']") == ["a\nb", "c"]


def test_typed_cells_become_references_as_people_write_them():
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["text", "question", "answer"])
    for cell in (datetime.date(1911, 5, 2), datetime.time(6, 30), 0.1 + 0.2, 12.0):
        book.active.append([MILL, ASKED, cell])
    book.save(data)
    rows = read_rows("f.xlsx", data.getvalue(), TASK_COLUMNS)
    assert [brief_of(row, "text").answers[0] for row in rows] == ["2 May 1911", "6:30", "0.3", "12"]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_dotted_path_is_listed_and_can_be_chosen(suffix):
    content = [{"hits": [{"body": MILL}, {"body": WHEEL}], "meta": {"q": ASKED}}] * 2
    listed = list_columns(f"f.{suffix}", saved(content, suffix), TASK_COLUMNS)
    assert listed == ["hits", "hits.body", "meta", "meta.q"]
    assert tasks(content, suffix, text="hits.body", question="meta.q")[0][:2] == (
        [MILL, WHEEL],
        ASKED,
    )
    with pytest.raises(Refused, match=r"no column is named hits\.text.*hits, hits\.body"):
        tasks(content, suffix, text="hits.text")


def test_rows_to_score_take_chunks_and_unanswerable():
    content = [{"source": [MILL, WHEEL], "question": "Who?", "answer": "Al", "unanswerable": True}]
    (row,) = read_rows("f.json", saved(content, "json"), ANSWER_COLUMNS)
    brief = case_of(row, needs_answers=True).brief
    assert (brief.source, len(brief.chunks), brief.unanswerable) == (f"{MILL}\n\n{WHEEL}", 2, True)
