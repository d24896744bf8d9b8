"""Task files: their column names, and the passage, question and references in a row."""

import datetime
import json
import re
from collections.abc import Iterable, Iterator

from matches.cases import Brief, join_chunks
from matches.files.columns import Columns, plain_name
from matches.files.rows import Row, structured
from matches.questions.abstention import disclaims
from matches.text import word_count

LONGEST_PASSAGE = 500_000
LONGEST_QUESTION = 10_000

RETRIEVED_NAMES = ("retrieved_contexts", "retrieval_context")
PASSAGE_NAMES = ("passage", "article", "document", "context", "contexts", "chunks", "passages")
EVIDENCE_NAMES = ("reference_contexts", "evidence", "evidence_text")
QUESTION_NAMES = ["question", "query", "user_input", "input"]
_ONE_GOLD_NAMES = (
    *("ground_truth", "expected_output", "gold_answer"),
    *("expected_answer", "reference_answer", "correct_answer"),
)
GOLD_NAMES = (*_ONE_GOLD_NAMES, "ground_truths", "final_decision")
_OPPOSITE_NAMES = ("answerable", "is_answerable")
UNANSWERABLE_NAMES = ["unanswerable", "is_impossible", *_OPPOSITE_NAMES]

TASK_COLUMNS = Columns(
    {
        "id": ["id", ("task", "task_id"), ("financebench_id", "pubid")],
        "text": ["text", RETRIEVED_NAMES, ("source", *PASSAGE_NAMES), EVIDENCE_NAMES],
        "question": QUESTION_NAMES,
        "answers": ["answers", GOLD_NAMES, ("answer", "reference", "references")],
        "unanswerable": UNANSWERABLE_NAMES,
        "domain": ["domain"],
        "difficulty": ["difficulty", "level"],
    },
    required=["text"],
    # In a RAGAS file or a log, `answer` is what a model said.
    unless={"answer": ["contexts", *RETRIEVED_NAMES, "agent", "model", "system"]},
)

_CHUNK_TEXT = ("text", "content", "page_content", "evidence_text", "paragraph_text")
_ONE_REFERENCE = {"answer", "reference", *_ONE_GOLD_NAMES}
_LIST_OPENING = re.compile(r"""\[(?:['"{]|\w+\()""")


def brief_of(row: Row, field: str) -> Brief:
    """Read a row's task, whose passage is in `field`. A row with no question is to summarise."""
    source, chunks = _passage(row, field)
    question = row.text("question", most=LONGEST_QUESTION)
    references = structured(row.cells.get("answers"))
    # SQuAD 2.0, as Hugging Face has it, marks such a question by an empty list of texts.
    no_texts = isinstance(references, dict) and references.get("text") == []
    opposite = _is_read_from(row, "unanswerable", _OPPOSITE_NAMES)
    unanswerable = row.flag("unanswerable", default=no_texts != opposite) != opposite
    if unanswerable and not question:
        raise row.fault("it is marked unanswerable, but has no question.")
    answers = () if unanswerable else tuple(answers_of(row, source))
    return Brief("qa" if question else "summary", source, question, answers, chunks, unanswerable)


def doubts_about(row: Row, brief: Brief) -> Iterator[str]:
    """Say what in a task's row was read in one way, but could be meant in another."""
    if "answers" not in row.columns and "answer" in map(str.lower, row.record):
        yield (
            "the column answer was not read, since in such a file it holds a model's answers. "
            "If they are references, choose it as the answers column."
        )
    barred = any("|" in answer and answer not in brief.source for answer in brief.answers)
    if barred and _holds_one_reference(row):
        yield (
            "the | was kept as part of one reference. "
            "If it separates several, name the column answers."
        )
    if any(answer == "nan" or disclaims(brief, answer) for answer in brief.answers[:1]):
        yield (
            "the reference seems to say that there is no answer, but is graded like any other. "
            "If there is none, put true in a column named unanswerable."
        )
    opens_list = not brief.chunks and _LIST_OPENING.match(brief.source)
    if opens_list and isinstance(structured(brief.source), str):
        yield "the passage opens like a list of chunks, but is no valid one. It was kept as text."
    if brief.question and " " not in brief.source and word_count(brief.source[:200]) == 1:
        yield "the passage is one word. If that is a document's name, choose another text column."


def _passage(row: Row, field: str) -> tuple[str, tuple[tuple[int, int], ...]]:
    cell = row.cells.get(field)
    parts = _chunks(structured(cell))
    # Text that spells a list of numbers or records is a passage as it stands.
    if parts is None or (isinstance(cell, str) and not all(isinstance(p, str) for p in parts)):
        return _written(row, cell, field), ()
    chunks = [_written(row, part, field) for part in parts]
    text, spans = join_chunks(chunks) if any(chunks) else ("", ())
    row.as_text(text, field, LONGEST_PASSAGE)
    return text, spans


def _written(row: Row, cell: object, field: str) -> str:
    """Give a cell as text, and a record as JSON."""
    if isinstance(cell, dict | list):
        cell = json.dumps(cell, ensure_ascii=False, default=str) if cell else ""
    return row.as_text(cell, field, LONGEST_PASSAGE)


def _chunks(cell: object) -> list[object] | None:
    match cell:
        case {"title": list(titles), "sentences": list(texts)}:  # HotpotQA on Hugging Face
            return [_chunk([*pair]) for pair in zip(titles, texts, strict=False)]
        case {"contexts": list(parts)} | list(parts):  # the first is PubMedQA on Hugging Face
            return list(map(_chunk, parts))
    return None


def _chunk(part: object) -> object:
    match part:
        case [str(title), list(sentences)]:  # HotpotQA
            return f"{title}\n{' '.join(str(sentence).strip() for sentence in sentences)}"
        case dict():
            texts = [part[key] for key in _CHUNK_TEXT if isinstance(part.get(key), str)]
            if texts:
                return f"{part['title']}\n{texts[0]}" if part.get("title") else texts[0]
    return part


def answers_of(row: Row, passage: str = "") -> list[str]:
    """Read the references: a list, SQuAD's objects, or a cell that spells a list or `a | b`."""
    cell = row.cells.get("answers")
    if isinstance(cell, str):
        cell = _listed(row, cell.strip(), passage)
    return list(dict.fromkeys(filter(None, _references(row, cell))))


def _holds_one_reference(row: Row) -> bool:
    """Say whether the column's name promises one reference, so that a | is part of its text."""
    return _is_read_from(row, "answers", _ONE_REFERENCE)


def _is_read_from(row: Row, field: str, names: Iterable[str]) -> bool:
    return plain_name(row.columns.get(field, "").rpartition(".")[2]) in map(plain_name, names)


def _listed(row: Row, cell: str, passage: str) -> object:
    if cell in passage and cell != "[]":
        return cell
    found = structured(cell)
    if _holds_one_reference(row):
        of_texts = isinstance(found, list) and all(isinstance(part, str) for part in found)
        return found if of_texts else cell
    if found is cell and cell.startswith(("[", "{")):
        raise row.fault('answers must be a JSON list such as ["a", "b"], or a | b.')
    return cell.split("|") if found is cell else found


def _references(row: Row, cell: object) -> Iterator[str]:
    """Write typed cells as a person would, since an answer is compared with that text."""
    match cell:
        case {"text": inner}:
            yield from _references(row, inner)
        case list():
            yield from (text for part in cell for text in _references(row, part))
        case bool():
            yield "yes" if cell else "no"
        case datetime.datetime() if cell.time() != datetime.time():
            yield " ".join(_references(row, [cell.date(), cell.time()]))
        case datetime.date():
            yield f"{cell.day} {cell:%B %Y}"
        case datetime.time():
            yield f"{cell.hour}:{cell:%M:%S}".removesuffix(":00")
        case float():
            yield row.as_text(float(f"{cell:.15g}"), "answers")
        case _:
            yield row.as_text(cell, "answers")
