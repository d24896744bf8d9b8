"""Rows as CSV, JSON or JSON Lines, a line at a time."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence

import orjson

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
Rows = Iterable[Mapping[str, object]]


class _Echo:
    def write(self, line: str) -> str:
        return line


def csv_lines(columns: Sequence[str], rows: Rows, end: str = "\r\n") -> Iterator[str]:
    writer = csv.writer(_Echo(), lineterminator=end)
    yield writer.writerow(map(_cell, columns))
    for row in rows:
        yield writer.writerow([_cell(row.get(name)) for name in columns])


def terminal_csv_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    shown = ({k: printable(v) if isinstance(v, str) else v for k, v in r.items()} for r in rows)
    return csv_lines(columns, shown, end="\n")


def printable(text: str) -> str:
    """With control characters spelled out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def json_array(rows: Rows) -> Iterator[str]:
    yield "[\n"
    for number, line in enumerate(json_lines(rows)):
        yield f",{line}" if number else line
    yield "]\n"


def json_lines(rows: Rows) -> Iterator[str]:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    return (orjson.dumps(row, option=options).decode() for row in rows)


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" '").startswith(FORMULA_STARTS) else value
    return str(value).lower() if isinstance(value, bool) else value
