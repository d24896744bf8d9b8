"""Writes rows as CSV, JSON or JSON Lines, a line at a time, for a file or a download."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

import orjson
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from matches.files.formulas import escape_formula
from matches.scoring import Cost, Weights

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "jsonl": "application/jsonl",
}
LINES_AT_ONCE = 500
Rows = Iterable[Mapping[str, object]]


class _Echo:
    def write(self, line: str) -> str:
        return line


def csv_lines(columns: Sequence[str], rows: Rows, end: str = "\r\n") -> Iterator[str]:
    writer = csv.writer(_Echo(), lineterminator=end)
    yield writer.writerow(map(_cell, columns))
    for row in rows:
        yield writer.writerow([_cell(row.get(name)) for name in columns])


def with_setting(
    columns: Sequence[str], rows: Rows, weights: Weights, cost: Cost
) -> tuple[list[str], Rows]:
    """Add the setting to every row, since a CSV file has no other place for it."""
    setting = {"alpha": weights.alpha, "beta": weights.beta, "cost": cost}
    return [*columns, *setting], ({**row, **setting} for row in rows)


def terminal_csv_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    shown = ({k: printable(v) if isinstance(v, str) else v for k, v in r.items()} for r in rows)
    return csv_lines(columns, shown, end="\n")


def printable(text: str) -> str:
    """Spell out control characters, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def json_array(rows: Rows) -> Iterator[str]:
    yield "[\n"
    for number, line in enumerate(json_lines(rows)):
        yield f",{line}" if number else line
    yield "]\n"


def json_lines(rows: Rows) -> Iterator[str]:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    return (orjson.dumps(row, option=options).decode() for row in rows)


def download(
    name: str, format: str, columns: Sequence[str], rows: Rows, *, stream: bool = False
) -> HttpResponseBase:
    """A streamed file may be of any size, but holds a server thread until its client has it."""
    if format == "csv":
        # The mark tells a spreadsheet that names are in UTF-8.
        lines = chain(["\ufeff"], csv_lines(columns, rows))
    else:
        lines = chain(json_array(rows) if format == "json" else json_lines(rows))
    chunks = iter(lambda: "".join(islice(lines, LINES_AT_ONCE)), "")
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.{format}")}
    respond = StreamingHttpResponse if stream else HttpResponse
    return respond(chunks, content_type=MEDIA_TYPES[format], headers=headers)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return escape_formula(value)
    return str(value).lower() if isinstance(value, bool) else value
