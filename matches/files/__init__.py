"""Reads the files that people give us, as rows with known field names."""

from collections.abc import Callable, Iterator
from pathlib import Path, PurePath

from matches.files import records, tables
from matches.files.columns import Columns, Row
from matches.files.limits import MAX_BYTES, check_size
from roster.errors import Refused

__all__ = ["SUFFIXES", "Columns", "Row", "read_bytes", "read_rows"]

_READERS: dict[str, Callable[[bytes, Columns], Iterator[Row]]] = {
    ".csv": tables.read_delimited,
    ".tsv": tables.read_delimited,
    ".txt": tables.read_delimited,
    ".xlsx": tables.read_workbook,
    ".parquet": records.read_parquet,
    ".json": records.read_json,
    ".jsonl": records.read_json,
    ".ndjson": records.read_json,
}
SUFFIXES = tuple(_READERS)


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        check_size(path.stat().st_size, str(path), limit)
        return path.read_bytes()
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from None


def read_rows(name: str, data: bytes, columns: Columns) -> Iterator[Row]:
    """The rows of a file, in the format that its name ends with. Raises `Refused` at a bad one."""
    reader = _READERS.get(PurePath(name).suffix.lower())
    if data.startswith(b'{"'):  # our exports are printed, and get whatever name they are given
        reader = records.read_json
    if reader is None:
        raise Refused(f"{name}: the name must end with one of {', '.join(_READERS)}.")
    found = False
    for row in reader(data, columns):
        found = True
        yield row
    if not found:
        raise Refused(f"{name} has no rows.")
