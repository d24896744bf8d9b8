"""How data sets and other tools arrange their rows, where that is more than a column's name."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from matches.files.columns import Columns
from matches.files.logs import records_in_log
from matches.files.rows import Record, structured
from matches.files.tasks import RETRIEVED_NAMES
from roster.errors import Refused

_TIGHT_BAR = re.compile(r"^\|.*\|$|(?<! )(\|)(?! )", re.MULTILINE)
"""A bar with no space beside it, as a group, unless it is in a whole row of a table."""


def records_in(found: object, columns: Columns, where: str) -> Iterator[Record]:
    """Find the records in a whole JSON document, however it wraps them."""
    if isinstance(found, list):
        for number, item in enumerate(found, 1):
            yield from nested_in(item, f"Item {number}")
    elif isinstance(found, dict) and (logged := records_in_log(found)):
        yield from logged
    elif not isinstance(found, dict) or "paragraphs" in found:
        yield from nested_in(found, where)
    elif not columns.missing(found):
        yield from _by_column(found) or [Record(where, found)]
    elif found and all(isinstance(item, dict) for item in found.values()):
        # PubMedQA keeps each record under its id.
        yield from (Record(f"Item {key!r}", {"id": key} | item) for key, item in found.items())
    elif len(lists := _lists_of_records(found, columns)) == 1:
        yield from records_in(found[lists[0]], columns, where)
    else:
        yield Record(where, found)


def nested_in(found: object, where: str) -> Iterator[Record]:
    """Yield an object as a record, or each paragraph of an article in SQuAD's layout."""
    if not isinstance(found, dict):
        raise Refused(f"{where} must be an object with named fields.")
    match found.get("paragraphs"):
        case [{"qas": _}, *_]:
            yield from _merged(Record(where, found), "paragraphs", "paragraph")
        case _:
            yield Record(where, found)


def unpack(record: Record) -> Iterator[Record]:
    """Yield a record for each question of a SQuAD paragraph, and any other record tidied."""
    cells = record.cells
    if isinstance(cells.get("qas"), list):
        yield from _merged(record, "qas", "question")
        return
    if "input" in cells and "retrieval_context" in cells:
        _split_deepeval_chunks(cells)
    for name in (*RETRIEVED_NAMES, "retrievalContext"):
        # RAGAS and DeepEval leave this empty until a system has run, beside the ideal chunks.
        if name in cells and not structured(cells[name]):
            cells[name] = cells.get("reference_contexts") or cells.get("context")
    yield record


def _split_deepeval_chunks(cells: dict[str, Any]) -> None:
    """DeepEval joins chunks with a bare | in CSV and JSON Lines, whatever bars they hold."""
    for name in ("retrieval_context", "context"):
        cell = structured(cells.get(name))
        if not isinstance(cell, str) or not cell:
            continue
        if " | " not in cell and "-|-" not in cell:
            cells[name] = cell.split("|")
        elif cuts := [bar.start() for bar in _TIGHT_BAR.finditer(cell) if bar[1]]:
            cells[name] = [cell[a + 1 : b] for a, b in pairwise([-1, *cuts, len(cell)])]


def _merged(record: Record, key: str, noun: str) -> Iterator[Record]:
    shared = {name: cell for name, cell in record.cells.items() if name not in (key, "id")}
    for number, item in enumerate(record.cells[key], 1):
        where = f"{record.where}, {noun} {number}"
        if not isinstance(item, dict):
            raise Refused(f"{where} must be an object with named fields.")
        yield Record(where, shared | item)


def _by_column(found: dict[str, Any]) -> list[Record]:
    """Read an object that holds whole columns, as pandas and Hugging Face write them."""
    cells = [
        list(column.values())
        if isinstance(column, dict) and all(map(str.isdecimal, column))
        else column
        for column in found.values()
    ]
    whole = len(cells) > 1 or isinstance(next(iter(found.values())), dict)
    if not whole or not all(isinstance(c, list) and len(c) == len(cells[0]) for c in cells):
        return []
    rows = enumerate(zip(*cells, strict=True), 1)
    return [Record(f"Item {number}", dict(zip(found, row, strict=True))) for number, row in rows]


def _lists_of_records(found: dict[str, Any], columns: Columns) -> list[str]:
    """Name the lists of objects, or those of them that have the required columns."""
    lists = [
        key for key, v in found.items() if v and isinstance(v, list) and isinstance(v[0], dict)
    ]
    return [key for key in lists if not columns.missing(found[key][0])] or lists
