"""Writes rows as CSV, JSON or JSON Lines, a piece at a time, for a file or a download."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import orjson
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from leaderboard.export.blocks import Block, Values
from matches.files.formulas import escape_formula
from matches.scoring import Cost, Weights

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "jsonl": "application/jsonl",
}
Rows = Iterable[dict[str, Any] | Block]
R = TypeVar("R", dict[str, Any], Block, dict[str, Any] | Block)


class _Echo:
    def write(self, line: str) -> str:
        return line


def csv_lines(columns: Sequence[str], rows: Rows, end: str = "\r\n") -> Iterator[str]:
    """Write the heading, and then each row or block of rows."""
    line = csv.writer(_Echo(), lineterminator=end).writerow

    def cells(name: str, values: Values) -> tuple[str, list[str]]:
        comma = "" if name == columns[0] else ","
        if isinstance(values, np.ndarray):
            return comma, _dumps(values)[1:-1].replace("null", "").split(",")
        # An empty cell that is alone on its line would be quoted.
        return comma, [
            line((_cell(v),))[: -len(end)] if v not in ("", None) else "" for v in values
        ]

    yield line(map(_cell, columns))
    for row in rows:
        if isinstance(row, Block):
            yield row.text(columns, cells, end)
        else:
            yield line([_cell(row.get(name)) for name in columns])


def with_setting(
    columns: Sequence[str], rows: Iterable[R], weights: Weights, cost: Cost
) -> tuple[list[str], Iterable[R]]:
    """Add the setting to every row, since a CSV file has no other place for it."""
    setting: dict[str, Any] = {"alpha": weights.alpha, "beta": weights.beta, "cost": cost}
    return [*columns, *setting], (row | setting for row in rows)


def terminal_csv_lines(columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    shown = ({k: printable(v) if isinstance(v, str) else v for k, v in r.items()} for r in rows)
    return csv_lines(columns, shown, end="\n")


def printable(text: str) -> str:
    """Spell out control characters, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def json_array(rows: Rows) -> Iterator[str]:
    yield "[\n"
    for number, lines in enumerate(filter(None, json_lines(rows))):
        yield "," * (number > 0) + lines.replace("\n{", "\n,{")
    yield "]\n"


def json_lines(rows: Rows) -> Iterator[str]:
    for row in rows:
        if isinstance(row, Block):
            yield row.text(row.columns, partial(_json_cells, row), "}\n")
        else:
            yield _dumps(row, orjson.OPT_APPEND_NEWLINE)


def _json_cells(block: Block, name: str, values: Values) -> tuple[str, list[str]]:
    """A block's first column must not be optional, since it opens the object."""
    key = f"{'{' if name == next(iter(block.columns)) else ','}{_dumps(name)}:"
    if isinstance(values, np.ndarray):
        cells = (dumped := _dumps(values))[1:-1].split(",")
    else:  # a comma may be part of a string, but a line break never is
        cells = (dumped := _dumps(values, orjson.OPT_INDENT_2))[4:-2].split(",\n  ")
    if name in block.optional and "null" in dumped:
        return "", ["" if cell == "null" else key + cell for cell in cells]
    return key, cells


def _dumps(value: object, option: int = 0) -> str:
    return orjson.dumps(value, option=option | orjson.OPT_SERIALIZE_NUMPY).decode()


def download(
    name: str, format: str, columns: Sequence[str], rows: Rows, *, stream: bool = False
) -> HttpResponseBase:
    """A streamed file may be of any size, but holds a server thread until its client has it."""
    if format == "csv":
        # The mark tells a spreadsheet that names are in UTF-8.
        lines = chain(["\ufeff"], csv_lines(columns, rows))
    else:
        lines = chain(json_array(rows) if format == "json" else json_lines(rows))
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.{format}")}
    respond = StreamingHttpResponse if stream else HttpResponse
    return respond(
        lines if stream else "".join(lines), content_type=MEDIA_TYPES[format], headers=headers
    )


def _cell(value: object) -> object:
    if isinstance(value, str):
        return escape_formula(value)
    return str(value).lower() if isinstance(value, bool) else value
