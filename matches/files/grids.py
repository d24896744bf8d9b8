"""Tables with a header row, which may have a title above it and empty rows anywhere."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from matches.files.columns import Columns, Row
from matches.files.text import decode
from roster.errors import Refused

HEADER_WITHIN = 30
DELIMITERS = ",;\t|"
csv.field_size_limit(2**30)


def read_delimited(data: bytes, columns: Columns) -> Iterator[Row]:
    text = decode(data)
    return read_grid(_split(text, _delimiter(text[:100_000], columns)), columns)


def _delimiter(opening: str, columns: Columns) -> str:
    """The one that makes the widest header with every required column."""
    lines = opening.splitlines()[:HEADER_WITHIN]
    for line in lines:
        splits = {
            d: next(csv.reader([line], delimiter=d, skipinitialspace=True)) for d in DELIMITERS
        }
        widths = {d: len(cells) for d, cells in splits.items() if not columns.missing(cells)}
        if widths:
            best = max(widths, key=widths.__getitem__)
            # With one column nothing separates cells, so a comma is part of the text.
            return best if widths[best] > 1 else "\x1f"
    return max(DELIMITERS, key=lambda d: lines[0].count(d) if lines else 0)


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    source = io.StringIO(text, newline="")
    rows = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    count = 0
    try:
        for count, cells in enumerate(rows, 1):  # noqa: B007
            yield cells
    except csv.Error as error:
        raise Refused(
            f"Row {count + 1}: a quotation mark is out of place ({error}). "
            f'Put the cell in quotes, and double each " inside it.'
        ) from None


def read_grid(grid: Iterable[Sequence[object]], columns: Columns) -> Iterator[Row]:
    filled = ((number, cells) for number, cells in enumerate(grid, 1) if _width(cells))
    opening = []
    for number, header in islice(filled, HEADER_WITHIN):
        opening.append((number, header))
        if not columns.missing(header):
            break
    else:
        if not opening:
            return
        # No row is a header, so the error is about the one that comes closest.
        number, header = min(opening, key=lambda row: len(columns.missing(row[1])))
    positions = columns.locate(header, f"Row {number}").items()
    for number, cells in filled:
        if cells == header:
            continue
        if len(cells) > len(header) and _width(cells) > len(header):
            raise Refused(
                f"Row {number} has {_width(cells)} cells, but the header has {len(header)}. "
                f"A cell that holds the separator must be in quotes."
            )
        yield Row(f"Row {number}", {field: cells[i] for field, i in positions if i < len(cells)})


def _width(cells: Sequence[object]) -> int:
    """How many cells there are, up to the last that holds anything."""
    width = len(cells)
    while width and not str(cells[width - 1]).strip():
        width -= 1
    return width
