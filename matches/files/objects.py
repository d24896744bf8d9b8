"""Files of objects: JSON Lines, JSON and Parquet."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain, count, islice

from matches.files.columns import Columns
from matches.files.content import check_size, lines
from matches.files.layouts import nested_in, records_in
from matches.files.rows import Record
from roster.errors import Refused

_LIST_START = re.compile(r"\s*\[\s*")
_AFTER_ITEM = re.compile(r"\s*(?:(,)\s*|\]\s*\Z)")


def read_json(data: bytes, columns: Columns, encoding: str) -> Iterator[Record]:
    """Read one object a line, a list of objects, or one object around them."""
    filled = ((n, line) for n, line in enumerate(lines(data, encoding), 1) if not line.isspace())
    opening = list(islice(filled, 2))
    first = opening[0][1].strip() if opening else ""
    if first.startswith("[") or first.endswith(("{", "[")):
        yield from _document("".join(lines(data, encoding)), columns)
        return
    for number, line in chain(opening, filled):
        where = f"Line {number}"
        try:
            found = json.loads(line.rstrip())
        except (ValueError, RecursionError) as error:
            raise _invalid(where, str(error).replace("line 1 ", "")) from None
        yield from nested_in(found, where) if opening[1:] else records_in(found, columns, where)


def _document(text: str, columns: Columns) -> Iterator[Record]:
    """Read a list an item at a time, so that a wrong file is refused before it fills the memory."""
    try:
        start = _LIST_START.match(text)
        if not start or text.startswith("]", start.end()):
            yield from records_in(json.loads(text), columns, "The file")
            return
        decode, position = json.JSONDecoder().raw_decode, start.end()
        for number in count(1):
            item, end = decode(text, position)
            yield from nested_in(item, f"Item {number}")
            if not (after := _AFTER_ITEM.match(text, end)):
                raise json.JSONDecodeError("Expecting a comma, or a last ]", text, end)
            if not after[1]:
                return
            position = after.end()
    except Refused:
        raise
    except (ValueError, RecursionError) as error:
        raise _invalid("The file", str(error)) from None


def _invalid(where: str, cause: str) -> Refused:
    return Refused(f"{where} is not valid JSON. {cause.partition(' (char ')[0]}.")


def read_parquet(data: bytes, columns: Columns, encoding: str) -> Iterator[Record]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise Refused(
            "Parquet files need the parquet extra: install mashq-arena[parquet]."
        ) from None
    numbers, size = count(1), 0
    try:
        for batch in parquet.ParquetFile(io.BytesIO(data)).iter_batches(1024):
            size += batch.nbytes
            check_size(size, "Unpacked, the file")
            for row in batch.to_pylist():
                yield from nested_in(row, f"Row {next(numbers)}")
    except (ArrowException, OSError) as error:
        raise Refused(f"The file is not valid Parquet: {error}") from None
