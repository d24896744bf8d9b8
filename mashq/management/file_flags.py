"""The flags with which a command is told its file, that file's encoding and its columns."""

from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from matches.files import Columns, Row, read_bytes, read_rows


def add_file_flags(
    parser: ArgumentParser, columns: Columns | None = None, *, several: bool = False
) -> None:
    """With `columns`, each of its fields gets a flag that names the field's column."""
    parser.add_argument("file", type=Path, nargs="+" if several else None)
    parser.add_argument(
        "--encoding", default="", metavar="NAME", help="such as cp1252, if the file is not Unicode"
    )
    if columns:
        group = parser.add_argument_group(
            "columns", "A NAME may be a dotted path, such as evidence.text, or - for no column."
        )
        for field in columns.names:
            usual = ", ".join(columns.spellings(field)[:4])
            group.add_argument(f"--{field}-column", metavar="NAME", help=f"usually {usual}")


def column_names(flags: Mapping[str, Any], columns: Columns) -> dict[str, str]:
    return {field: name for field in columns.names if (name := flags.get(f"{field}_column"))}


def rows_of(flags: Mapping[str, Any], columns: Columns) -> Iterator[Row]:
    file, chosen = flags["file"], columns.renamed(column_names(flags, columns))
    return read_rows(file.name, read_bytes(file), chosen, flags["encoding"])
