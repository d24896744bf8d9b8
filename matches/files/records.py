"""Files of JSON objects."""

import io
from collections.abc import Iterable, Iterator

import orjson

from matches.files.columns import Columns, Row
from matches.files.text import decode
from roster.errors import Refused


def read_json(data: bytes, columns: Columns) -> Iterator[Row]:
    return read_objects(_lines(decode(data)), columns)


def _lines(text: str) -> Iterator[tuple[str, object]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.isspace():
            try:
                yield f"Line {number}", orjson.loads(line)
            except orjson.JSONDecodeError as error:
                raise Refused(
                    f"Line {number} is not valid JSON at character {error.pos + 1}: {error.msg}. "
                    f"JSON Lines has one whole object on each line."
                ) from None


def read_objects(objects: Iterable[tuple[str, object]], columns: Columns) -> Iterator[Row]:
    keys: list[str] | None = None
    for where, found in objects:
        if not isinstance(found, dict):
            raise Refused(f"{where} must be an object with named fields.")
        if list(found) != keys:
            keys = list(found)
            fields = [(field, keys[i]) for field, i in columns.locate(keys, where).items()]
        yield Row(where, {field: found[key] for field, key in fields})
