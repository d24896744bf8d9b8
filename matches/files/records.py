"""Files of objects: JSON Lines, JSON and Parquet."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import from_json

from matches.files.columns import Columns, Row
from matches.files.limits import check_size
from matches.files.text import lines
from roster.errors import Refused


def read_json(data: bytes, columns: Columns) -> Iterator[Row]:
    """One object a line, a list of objects, or an object around such a list."""
    if _is_document(data):
        objects = _items(_parse("".join(lines(data)), "The file"), columns)
    else:
        objects = _each_line(data, columns)
    return _rows(objects, columns)


def _is_document(data: bytes) -> bool:
    """One that is spread over lines opens with a bracket, or with a brace left open."""
    first = next((line for _, line in _lines(data)), "")
    return first.lstrip().startswith("[") or first.rstrip().endswith(("{", "["))


def read_parquet(data: bytes, columns: Columns) -> Iterator[Row]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise Refused(
            "Parquet files need the parquet extra: install mashq-arena[parquet]."
        ) from None
    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        names = file.schema_arrow.names
        wanted = [names[i] for i in columns.locate(names, "The file").values()]
        yield from _rows(_parquet_rows(file.iter_batches(1024, columns=wanted)), columns)
    except (ArrowException, OSError) as error:
        raise Refused(f"The file is not valid Parquet: {error}") from None


def _parquet_rows(batches: Iterable[Any]) -> Iterator[tuple[str, object]]:
    count = size = 0
    for batch in batches:
        size += batch.nbytes
        check_size(size, "Unpacked, the file")
        for row in batch.to_pylist():
            count += 1
            yield f"Row {count}", row


def _lines(data: bytes) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines(data), 1) if not line.isspace())


def _each_line(data: bytes, columns: Columns) -> Iterator[tuple[str, object]]:
    for index, (number, line) in enumerate(_lines(data)):
        found = _parse(line, f"Line {number}")
        if index:
            yield f"Line {number}", found
        else:
            yield from _items(found, columns, f"Line {number}")


def _items(
    found: object, columns: Columns, where: str = "The file"
) -> Iterator[tuple[str, object]]:
    if isinstance(found, dict) and columns.missing(list(found)):
        lists = [v for v in found.values() if v and isinstance(v, list) and isinstance(v[0], dict)]
        found = lists[0] if len(lists) == 1 else found
    if isinstance(found, list):
        return ((f"Item {number}", item) for number, item in enumerate(found, 1))
    return iter([(where, found)])


def _parse(text: str, where: str) -> object:
    try:
        return from_json(text.rstrip())
    except ValueError as error:
        cause = str(error) if "\n" in text.rstrip() else str(error).replace("line 1 ", "")
        raise Refused(f"{where} is not valid JSON: {cause}.") from None


def _rows(objects: Iterable[tuple[str, object]], columns: Columns) -> Iterator[Row]:
    keys: list[str] | None = None
    for where, found in objects:
        if not isinstance(found, dict):
            raise Refused(f"{where} must be an object with named fields.")
        if list(found) != keys:
            keys = list(found)
            fields = [(field, keys[i]) for field, i in columns.locate(keys, where).items()]
        yield Row(where, {field: found[key] for field, key in fields})
