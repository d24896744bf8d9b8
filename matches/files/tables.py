"""Tables with a header row, which may have a title above it and empty rows anywhere."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from zipfile import BadZipFile, ZipFile

from matches.files.columns import Columns
from matches.files.content import check_size, lines
from matches.files.rows import Record
from roster.errors import Refused

HEADER_WITHIN = 30
DELIMITERS = ",;\t|"
LONGEST_LINE = 20_000_000
_FENCE = ["```"]
"""The last line of a table that was copied from a chat."""


def read_delimited(data: bytes, columns: Columns, encoding: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    source = map(_within_limit, lines(data, encoding))
    opening = list(islice(source, HEADER_WITHIN))
    return _read_grid(_split(chain(opening, source), _delimiter(opening, columns)), columns)


def _within_limit(line: str) -> str:
    if len(line) > LONGEST_LINE:
        raise Refused(f"A line has {len(line):,} characters; the limit is {LONGEST_LINE:,}.")
    return line


def read_workbook(data: bytes, columns: Columns, encoding: str) -> Iterator[Record]:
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
    """Find the one that makes the widest header with every required column, or comes closest."""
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


def _read_grid(grid: Iterable[Sequence[object]], columns: Columns) -> Iterator[Record]:
    filled = ((number, cells) for number, cells in enumerate(grid, 1) if _width(cells))
    opening = list(islice(filled, HEADER_WITHIN))
    if not opening:
        return
    headers = (row for row in opening if not columns.missing(row[1]))
    # If no row has the required columns, the refusal lists those of the row that comes closest.
    start, header = next(headers, None) or max(opening, key=lambda row: columns.likeness(row[1]))
    names = _distinct(header)
    for number, cells in chain(opening, filled):
        if number <= start or cells in (header, _FENCE):
            continue
        if len(cells) > len(header) and _width(cells) > len(header) and not columns.missing(header):
            raise Refused(
                f"Row {number} has {_width(cells)} cells, but the header has {len(header)}. "
                f"A cell that holds the separator must be in quotes."
            )
        named = dict(zip(names, chain(cells, repeat(None)), strict=False))
        named.pop("", None)
        yield Record(f"Row {number}", named)


def _distinct(header: Sequence[object]) -> list[str]:
    """Add spaces to a repeated name, so that neither of its columns hides the other."""
    names = [str(cell).strip() for cell in header]
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        names[index] = name and name + " " * seen[name]
        seen[name] += 1
    return names


def _width(cells: Sequence[object]) -> int:
    """Count the cells, up to the last that holds anything."""
    width = len(cells)
    while width and not str(cells[width - 1]).strip():
        width -= 1
    return width
