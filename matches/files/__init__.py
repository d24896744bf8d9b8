"""Reads the files that people give us, as rows with known field names.

Each step has its own modules:

1. A format's reader turns bytes into records: `tables` (CSV, XLSX), `objects` (JSON, Parquet).
   To add a format, add its reader to `READERS` below.
2. `layouts` unpacks the records of tools and data sets that nest them or join their cells.
3. `columns` matches a record's names to fields, which makes it a `Row`.
4. `tasks` and `answers` list the column names of those two kinds of file, and read their rows.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import PurePath

from matches.files import layouts, objects, tables
from matches.files.columns import Columns, paths_in
from matches.files.content import read_bytes
from matches.files.rows import Record, Row
from roster.errors import Refused

__all__ = ["READERS", "Columns", "Row", "list_columns", "read_bytes", "read_rows"]

READERS: dict[str, Callable[[bytes, Columns, str], Iterator[Record]]] = {
    ".csv": tables.read_delimited,
    ".tsv": tables.read_delimited,
    ".txt": tables.read_delimited,
    ".xlsx": tables.read_workbook,
    ".parquet": objects.read_parquet,
    ".json": objects.read_json,
    ".jsonl": objects.read_json,
    ".ndjson": objects.read_json,
}
RECORDS_LISTED = 100


def read_rows(name: str, data: bytes, columns: Columns, encoding: str = "") -> Iterator[Row]:
    """Read a file in the format that its name ends with. Raises `Refused` at a bad row."""
    return columns.rows(_records(name, data, columns, encoding))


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
