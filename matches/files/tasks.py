"""The columns of a task file."""

import orjson

from matches.files.columns import Columns, Row

TASK_COLUMNS = Columns(
    {
        "id": ["id", "task", "task_id"],
        "text": ["text", "passage", "source", "article", "document", "context"],
        "question": ["question", "query"],
        "answers": ["answers", "answer", "reference", "references"],
        "domain": ["domain"],
        "difficulty": ["difficulty"],
    },
    required=["text"],
)


def answers_of(row: Row) -> list[str]:
    """Reference answers: a list, SQuAD's {"text": [...]}, or a cell with JSON or `a | b`."""
    cell = row.cells.get("answers")
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        try:
            cell = orjson.loads(cell)
        except orjson.JSONDecodeError:
            raise row.fault('answers must be a JSON list such as ["a", "b"], or a | b.') from None
    if isinstance(cell, dict):
        cell = cell.get("text", cell)
    parts = cell if isinstance(cell, list) else row.as_text(cell, "answers").split("|")
    return [text for part in parts if (text := row.as_text(part, "answers"))]
