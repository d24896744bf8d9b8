"""Reads Python objects as the records of a file: dictionaries, dataclasses and DataFrames."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel

from matches.files import layouts
from matches.files.rows import Record
from roster.errors import Refused


def records_of(items: Any) -> Iterator[Record]:
    if hasattr(items, "to_dicts"):  # polars
        items = items.to_dicts()
    elif hasattr(items, "notna"):  # pandas, whose missing values would be read as the text <NA>
        known = items.astype(object).where(items.notna(), None)
        items = known.to_dict("records") if known.ndim == 2 else known.tolist()
    if isinstance(items, Mapping) or not isinstance(items, Iterable):
        raise Refused(f"Give a list of rows, not one {type(items).__name__}.")
    number = 0
    for number, item in enumerate(items, 1):
        where = f"Row {number}"
        cells = {str(name): _plain(cell) for name, cell in _cells(item, where).items()}
        yield from layouts.unpack(Record(where, cells))
    if not number:
        raise Refused("There are no rows.")


def _cells(item: Any, where: str) -> Mapping[Any, Any]:
    if isinstance(item, Mapping):
        return item
    if isinstance(item, str):
        return {"text": item}
    if isinstance(item, BaseModel):
        return item.model_dump()
    if dataclasses.is_dataclass(item) and not isinstance(item, type):
        return dataclasses.asdict(item)
    if hasattr(item, "_asdict"):
        return dict(item._asdict())
    raise Refused(f"{where} must be a dictionary or a dataclass, not {type(item).__name__}.")


def _plain(cell: object) -> object:
    if isinstance(cell, np.ndarray | np.generic):
        return cell.tolist()
    return list(cell) if isinstance(cell, tuple) else cell
