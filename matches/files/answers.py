"""Files of answers to judge, with or without human labels."""

from matches.cases import Brief, Case, Kind
from matches.files import Columns, Row
from matches.files.tasks import answers_of

ANSWER_COLUMNS = Columns(
    {
        "id": ["id"],
        "source": ["source", "passage", "text", "article", "document", "context"],
        "answer": ["answer", "summary", "response"],
        "question": ["question", "query"],
        "answers": ["answers", "reference", "references"],
    },
    required=["source", "answer"],
)
# No other name for `label`: under "hallucinated", a 1 would mean the opposite.
LABELLED_COLUMNS = Columns(
    {**ANSWER_COLUMNS.names, "label": ["label"], "system": ["system", "model", "agent"]},
    required=[*ANSWER_COLUMNS.required, "label"],
)


def case_of(row: Row, *, needs_answers: bool = False) -> Case:
    source, question = row.text("source", required=True), row.text("question")
    answers = tuple(answers_of(row))
    if needs_answers and not answers:
        raise row.fault("answers is empty, and this detector needs the reference answers.")
    kind: Kind = "qa" if question or needs_answers else "summary"
    return Case(Brief(kind, source, question, answers), row.text("answer"))


def is_faithful(row: Row) -> bool:
    if not row.text("label"):
        raise row.fault("label is empty. Give 1 for a faithful answer and 0 for any other.")
    return row.flag("label", default=False)
