"""Rows as CSV or JSON Lines, a line at a time."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence

import orjson

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
Rows = Iterable[Mapping[str, object]]


class _Echo:
    def write(self, line: str) -> str:
        return line


def csv_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    writer = csv.writer(_Echo())
    yield writer.writerow(map(_cell, columns))
    for row in rows:
        yield writer.writerow([_cell(row.get(name)) for name in columns])


def json_lines(rows: Rows) -> Iterator[str]:
    return (orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE).decode() for row in rows)


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" '").startswith(FORMULA_STARTS) else value
    return str(value).lower() if isinstance(value, bool) else value
