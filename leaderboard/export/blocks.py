"""Many rows held column by column, which are written several times as fast as one at a time."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leaderboard.ratings.results import Ints
from matches.scoring import Floats

Values = Sequence[Any] | np.ndarray
Writer = Callable[[str, Values], tuple[str, list[str]]]
"""From a column's name and values, it makes what comes before each cell, and the cells."""


@dataclass(frozen=True)
class Column:
    """Row i holds `values[index[i]]`. Without an index, there is a value for each row or for all.

    An array holds numbers, and its NaN means None.
    """

    values: Values
    index: Ints | None = None

    @classmethod
    def of(cls, values: list[Any]) -> "Column":
        """Blanks that are all alike are held, and so written, once."""
        return cls(values[:1] if not any(values) and len(set(values)) == 1 else values)

    @classmethod
    def of_numbers(cls, numbers: Floats) -> "Column":
        """Where numbers mostly repeat the one before, each repeat is held, and so written, once."""
        bits = numbers.view(np.uint64)
        new = np.concatenate([[True], bits[1:] != bits[:-1]])
        if 2 * len(starts := np.flatnonzero(new)) >= len(new):
            return cls(numbers)
        return cls(numbers[starts], np.arange(len(starts)).repeat(np.diff(starts, append=len(new))))

    @classmethod
    def of_flags(cls, numbers: Floats) -> "Column":
        """0 is false, and NaN is unknown."""
        if (numbers == 1).all():
            return cls([True])
        return cls([False, True, None], np.where(np.isnan(numbers), 2, numbers != 0))


@dataclass(frozen=True)
class Block:
    length: int
    columns: Mapping[str, Column]
    optional: Collection[str] = ()  # the keys that JSON leaves out where they would be null

    def __or__(self, shared: Mapping[str, object]) -> "Block":
        """Give every row those values too, as `|` gives them to a single row."""
        return replace(
            self, columns={**self.columns, **{k: Column([v]) for k, v in shared.items()}}
        )

    def text(self, names: Iterable[str], write: Writer, end: str) -> str:
        """Join the rows, each made of those columns and the `end`."""
        if not self.length:
            return ""
        parts: list[tuple[list[str], Ints | None]] = []
        for name in names:
            column = self.columns.get(name) or Column([None])
            before, cells = write(name, column.values)
            _add(parts, [before], None)
            _add(parts, cells, column.index)
        _add(parts, [end], None)
        pieces = [""] * (self.length * len(parts))
        for place, (written, index) in enumerate(parts):
            if len(written) == 1:
                written = written * self.length
            elif index is not None:
                written = np.array(written, object)[index].tolist()
            pieces[place :: len(parts)] = written
        return "".join(pieces)


def _add(parts: list[tuple[list[str], Ints | None]], cells: list[str], index: Ints | None) -> None:
    """Columns that repeat alike are joined to their neighbours before they are repeated."""
    last, last_index = parts[-1] if parts else ([], None)
    if len(cells) == 1 and (len(last) == 1 or last_index is not None):
        parts[-1] = [each + cells[0] for each in last], last_index
    elif index is not None and len(last) == 1:
        parts[-1] = [last[0] + each for each in cells], index
    elif index is not None and index is last_index:
        parts[-1] = [a + b for a, b in zip(last, cells, strict=True)], index
    else:
        parts.append((cells, index))
