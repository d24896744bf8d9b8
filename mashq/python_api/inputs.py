"""Turns a function's arguments into the rows and the detector that the rest of the code takes."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from matches.detector_versions import DetectorSpec
from matches.files import Columns, Row, answer_files, read_answers
from matches.files.in_memory import records_of
from roster.errors import Refused, describe
from roster.specs import EndpointSpec

File = str | PathLike[str]
Rows = File | Iterable[Any]
"""One or more files' paths, a DataFrame, or any iterable of dictionaries or dataclasses."""
Keys = Mapping[str, Any]
Rubric = str | Mapping[str, float]
Notify = Callable[[str], None]


def to_stderr(note: str) -> None:
    print(note, file=sys.stderr)


def answer_rows(given: Rows, columns: Columns, encoding: str, agent: str = "") -> Iterator[Row]:
    """Read answers from objects, from a file, or from a list of files. `agent` gave them all."""
    paths: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    if paths and all(isinstance(path, str | PathLike) for path in paths):
        files = answer_files([Path(path).expanduser() for path in paths])
        return read_answers(files, columns, encoding, agent)
    rows = columns.rows(records_of(given))
    return (replace(row, cells={**row.cells, "agent": agent}) for row in rows) if agent else rows


def renamed(columns: Columns, chosen: Mapping[str, str] | None) -> Columns:
    if unknown := [field for field in chosen or () if field not in columns.names]:
        raise Refused(f"columns: {unknown[0]!r} is not one of {', '.join(columns.names)}.")
    return columns.renamed(chosen or {})


def detector_spec(
    detector: str | DetectorSpec | None, judge: Keys | None, rubric: Rubric | None
) -> DetectorSpec | None:
    """Return the detector that the arguments name, or None if they are all left out."""
    if isinstance(detector, DetectorSpec):
        return detector
    if not (detector or judge or rubric):
        return None
    try:
        endpoint = EndpointSpec(**judge).endpoint() if judge else None
    except ValidationError as error:
        raise Refused(describe(error, "judge")) from None
    options = {"rubric": rubric if isinstance(rubric, str) else dict(rubric)} if rubric else {}
    return DetectorSpec(detector or "judge", endpoint, options)
