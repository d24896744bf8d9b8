"""Files of answers to judge, with or without human labels."""

from dataclasses import replace

import orjson

from matches.cases import Case
from matches.files import Columns, Row, tasks

ANSWER_COLUMNS = Columns(
    {
        "id": ["id"],
        "source": [
            "source",
            tasks.RETRIEVED_NAMES,
            ("text", *tasks.PASSAGE_NAMES),
            tasks.EVIDENCE_NAMES,
        ],
        "answer": ["answer", ("summary", "response", "actual_output", "model_answer")],
        "question": tasks.QUESTION_NAMES,
        "answers": ["answers", tasks.GOLD_NAMES, ("reference", "references")],
        "unanswerable": tasks.UNANSWERABLE_NAMES,
    },
    required=["source", "answer"],
    # Beside chunks, `source` names the document that they came from.
    unless={"source": ["contexts", "chunks", *tasks.RETRIEVED_NAMES]},
)
SCORED_COLUMNS = replace(
    ANSWER_COLUMNS,
    names={**ANSWER_COLUMNS.names, "error": ["error"], "finish_reason": ["finish_reason"]},
)
RECORDED_COLUMNS = replace(
    SCORED_COLUMNS,
    names={
        **SCORED_COLUMNS.names,
        "agent": ["agent", "model", "system"],
        "calls": ["calls"],
        "tokens": ["tokens", "total_tokens", "usage.total_tokens"],
        "seconds": ["seconds", "completion_time"],
        "usd": ["usd", "cost", "token_cost"],
        "domain": ["domain"],
        "difficulty": ["difficulty"],
    },
)
# No other name for `label`: under "hallucinated", a 1 would mean the opposite.
LABELLED_COLUMNS = Columns(
    {**ANSWER_COLUMNS.names, "label": ["label"], "system": ["system", ("model", "agent")]},
    required=[*ANSWER_COLUMNS.required, "label"],
    unless=ANSWER_COLUMNS.unless,
)


def case_of(row: Row, *, needs_answers: bool = False, needs_source: bool = True) -> Case:
    brief = tasks.brief_of(row, "source")
    if needs_source and not brief.source:
        raise row.fault("source is empty.")
    if needs_answers and not (brief.answers or brief.unanswerable):
        raise row.fault("answers is empty, and this detector needs the reference answers.")
    return Case(replace(brief, kind="qa") if needs_answers else brief, row.text("answer"))


def call_failed(row: Row) -> bool:
    return bool(row.text("error")) and not row.text("answer")


def was_cut_off(row: Row) -> bool:
    return row.text("finish_reason") in (
        "length",
        "max_tokens",
        "max_output_tokens",
        "model_length",
    )


def other_cells(row: Row, *taken: str) -> dict[str, object]:
    """Give the cells of the columns that hold no part of the case, as JSON can hold them."""
    read = (name for field, name in row.columns.items() if field in ANSWER_COLUMNS.names)
    unread = row.record.keys() - {*read, *taken}
    return {name: _plain(cell) for name, cell in row.record.items() if name in unread}


def _plain(cell: object) -> object:
    try:
        return orjson.loads(orjson.dumps(cell, default=str))
    except TypeError:  # such as a whole number of over 64 bits
        return ascii(cell)


def is_faithful(row: Row) -> bool:
    if not row.text("label"):
        raise row.fault("label is empty. Give 1 for a faithful answer and 0 for any other.")
    return row.flag("label", default=False)
