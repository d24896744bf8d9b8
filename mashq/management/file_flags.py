"""The flags with which a command is told its file, that file's encoding and its columns."""

from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from matches.files import Columns, Row, answer_files, read_answers, read_bytes, read_rows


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


def chosen_columns(flags: Mapping[str, Any], columns: Columns) -> Columns:
    chosen = {field: name for field in columns.names if (name := flags.get(f"{field}_column"))}
    return columns.renamed(chosen)


def rows_of(flags: Mapping[str, Any], columns: Columns) -> Iterator[Row]:
    file = flags["file"]
    return read_rows(file.name, read_bytes(file), chosen_columns(flags, columns), flags["encoding"])


def answer_rows_of(flags: Mapping[str, Any], columns: Columns) -> Iterator[Row]:
    files, chosen = answer_files(flags["file"]), chosen_columns(flags, columns)
    return read_answers(files, chosen, flags["encoding"], flags.get("agent", ""))
