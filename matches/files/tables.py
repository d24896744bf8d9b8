"""Tables with a header row, which may have a title above it and empty rows anywhere."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from zipfile import BadZipFile, ZipFile

from matches.files.columns import Columns, Row
from matches.files.limits import check_size
from matches.files.text import lines
from roster.errors import Refused

HEADER_WITHIN = 30
DELIMITERS = ",;\t|"
csv.field_size_limit(2**30)


def read_delimited(data: bytes, columns: Columns) -> Iterator[Row]:
    delimiter = _delimiter(list(islice(lines(data), HEADER_WITHIN)), columns)
    return _read_grid(_split(lines(data), delimiter), columns)


def read_workbook(data: bytes, columns: Columns) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        check_size(
            sum(f.file_size for f in ZipFile(io.BytesIO(data)).filelist), "Unpacked, the file"
        )
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        # Empty leading rows stay, so that rows are numbered as the spreadsheet shows them.
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
            for name in book.sheet_names
        }
    except (BadZipFile, CalamineError) as error:
        raise Refused(f"The file is not an .xlsx workbook: {error}") from None
    fitting = [
        name
        for name, grid in sheets.items()
        if any(not columns.missing(row) for row in grid[:HEADER_WITHIN])
    ]
    if len(fitting) > 1:
        raise Refused(f"The sheets {' and '.join(fitting)} each have the columns. Keep one.")
    return _read_grid(sheets[fitting[0]] if fitting else next(iter(sheets.values()), []), columns)


def _delimiter(opening: list[str], columns: Columns) -> str:
    """The one that makes the widest header with every required column, or comes closest."""
    misses = []
    for line in opening:
        splits = {
            d: next(csv.reader([line], delimiter=d, skipinitialspace=True)) for d in DELIMITERS
        }
        widths = {d: len(cells) for d, cells in splits.items() if not columns.missing(cells)}
        if widths:
            best = max(widths, key=widths.__getitem__)
            # With one column nothing separates cells, so a comma is part of the text.
            return best if widths[best] > 1 else "\x1f"
        misses += list(splits.items())
    return max(misses, key=lambda miss: columns.likeness(miss[1]))[0] if misses else ","


def _split(source: Iterable[str], delimiter: str) -> Iterator[list[str]]:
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


def _read_grid(grid: Iterable[Sequence[object]], columns: Columns) -> Iterator[Row]:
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
        number, header = max(opening, key=lambda row: columns.likeness(row[1]))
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
