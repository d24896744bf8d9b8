"""Reads the files that people give us, as rows with known field names.

Each step has its own modules:

1. A format's reader turns bytes into records: `tables` (CSV, XLSX), `objects` (JSON, Parquet).
   To add a format, add its reader to `READERS` below.
2. `layouts` unpacks the records of tools and data sets that nest them or join their cells,
   and `logs` those of evaluation tools.
3. `columns` matches a record's names to fields, which makes it a `Row`.
4. `tasks` and `answers` list the column names of those two kinds of file, and read their rows.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path, PurePath

from matches.files import layouts, logs, objects, tables
from matches.files.columns import Columns, paths_in
from matches.files.content import read_bytes
from matches.files.rows import Record, Row
from roster.errors import Refused

__all__ = [
    "READERS",
    "Columns",
    "Row",
    "answer_files",
    "list_columns",
    "read_answers",
    "read_bytes",
    "read_rows",
]

READERS: dict[str, Callable[[bytes, Columns, str], Iterator[Record]]] = {
    ".csv": tables.read_delimited,
    ".tsv": tables.read_delimited,
    ".txt": tables.read_delimited,
    ".xlsx": tables.read_workbook,
    ".parquet": objects.read_parquet,
    ".json": objects.read_json,
    ".jsonl": objects.read_json,
    ".ndjson": objects.read_json,
    ".eval": logs.read_inspect,
}
RECORDS_LISTED = 100


def read_rows(name: str, data: bytes, columns: Columns, encoding: str = "") -> Iterator[Row]:
    """Read a file in the format that its name ends with. Raises `Refused` at a bad row."""
    return columns.rows(_records(name, data, columns, encoding))


def answer_files(paths: Sequence[Path]) -> dict[str, bytes]:
    """Read files for `read_answers`. A batch's output brings the input that lies beside it."""
    unique = len({path.name for path in paths}) == len(paths)
    files = {path.name if unique else str(path): read_bytes(path) for path in paths}
    if not any(logs.batch_line(data, "body") for data in files.values()):
        for path, data in zip(paths, list(files.values()), strict=False):
            if beside := logs.input_beside(path, data):
                files[str(beside)] = read_bytes(beside)
    return files


def read_answers(
    files: Mapping[str, bytes], columns: Columns, encoding: str = "", agent: str = ""
) -> Iterator[Row]:
    """Read files of answers by their names. `agent` names every row's agent.

    Without it, a row that names no agent gets the name of its file. The input of an OpenAI batch
    gives no rows, but holds the prompts for its output.
    """
    requests, others = dict[str, logs.Json](), {}
    for name, data in files.items():
        with _naming(name, files):
            records = _records(name, data, columns, encoding)
            first = next(records)
            if logs.is_batch_request(first):
                lines = filter(logs.is_batch_request, chain([first], records))
                logs.add_requests(requests, lines)
            else:
                others[name] = chain([first], records)
    if not others:
        raise Refused("This is the input of an OpenAI batch. Give its output file too.")
    for name, rest in others.items():
        joined = (logs.batch_answer(r, requests) if logs.is_batch_output(r) else r for r in rest)
        with _naming(name, files):
            for row in columns.rows(joined):
                named = agent or row.cells.get("agent") or name.removesuffix(PurePath(name).suffix)
                where = f"{row.where} of {name}" if len(others) > 1 else row.where
                yield replace(row, where=where, cells={**row.cells, "agent": named})


@contextmanager
def _naming(name: str, files: Mapping[str, bytes]) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        raise Refused(f"{name}: {error}" if len(files) > 1 else str(error)) from None


def list_columns(name: str, data: bytes, columns: Columns, encoding: str = "") -> list[str]:
    """List the columns of a file's first rows, with a dotted path for each nested one."""
    opening = islice(_records(name, data, columns, encoding), RECORDS_LISTED)
    return list(dict.fromkeys(path for record in opening for path in paths_in(record.cells)))


def _records(name: str, data: bytes, columns: Columns, encoding: str) -> Iterator[Record]:
    reader = READERS.get(PurePath(name).suffix.lower())
    if data.startswith(b'{"'):  # our exports are printed, and get whatever name they are given
        reader = objects.read_json
    if reader is None:
        raise Refused(f"{name}: the name must end with one of {', '.join(READERS)}.")
    found = False
    try:
        for record in reader(data, columns, encoding):
            for unpacked in layouts.unpack(record):
                found = True
                yield unpacked
    except MemoryError:
        raise Refused(f"{name} does not fit in memory. Split it into smaller files.") from None
    if not found:
        raise Refused(f"{name} has no rows.")
