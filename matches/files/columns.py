"""Matching a file's column names to our fields."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, islice

from matches.files.rows import Record, Row, structured
from roster.errors import Refused

NO_COLUMN = "-"
"""Chosen as a field's column, it leaves the field unread."""
FOUND_WITHIN = 30
"""A file is refused if none of this many opening rows has the required columns."""

Path = tuple[str, ...]
"""A column's name, then the keys that lead to a value inside its cells."""


@dataclass(frozen=True)
class Columns:
    """The fields wanted from a file, each with the column names that mean it.

    An earlier name wins over a later one. The names in one tuple rank the same, so a file with
    two of them is refused. A name with dots reaches into the objects in a column.
    """

    names: Mapping[str, Sequence[str | tuple[str, ...]]]
    required: Sequence[str]
    unless: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    """For a name, the other columns beside which it means something else."""

    def renamed(self, chosen: Mapping[str, str]) -> "Columns":
        """Use the user's own column for some fields. Those columns must then be there."""
        if unread := [f for f in self.required if chosen.get(f) == NO_COLUMN]:
            raise Refused(f"The {unread[0]} column is required.")
        given = {field: name for field, name in chosen.items() if name != NO_COLUMN}
        taken = set(map(plain_name, given.values()))
        names: dict[str, Sequence[str | tuple[str, ...]]] = {
            field: [tuple(n for n in rank if plain_name(n) not in taken) for rank in ranks]
            for field, ranks in self._ranks.items()
            if field not in chosen
        }
        return replace(
            self,
            names=names | {field: [name] for field, name in given.items()},
            required=[*self.required, *given],
            unless={name: others for name, others in self.unless.items() if name not in taken},
        )

    def spellings(self, field: str) -> list[str]:
        return list(chain.from_iterable(self._ranks[field]))

    def missing(self, header: Iterable[object]) -> list[str]:
        """List the required fields that have no column in a header."""
        present = {plain_name(str(cell)[:100]) for cell in header}
        return [field for field in self.required if present.isdisjoint(self._heads[field])]

    def likeness(self, cells: Sequence[object]) -> tuple[int, bool]:
        """Say how much a row looks like a header, which a title in one cell does not."""
        known = set().union(*self._heads.values())
        return sum(plain_name(str(c)[:100]) in known for c in cells), sum(map(bool, cells)) > 1

    def rows(self, records: Iterator[Record]) -> Iterator[Row]:
        """Give records our field names. A key that one record lacks is an empty cell there."""
        opening = list(islice(records, FOUND_WITHIN))
        self._check(opening)
        keys, paths, columns = None, {}, {}
        for where, cells in chain(opening, records):
            if list(cells) != keys:
                keys, paths = list(cells), self._locate(where, cells)
                columns = {field: ".".join(path) for field, path in paths.items()}
            found = {
                field: _follow(cells, path) if len(path) > 1 else cells[path[0]]
                for field, path in paths.items()
            }
            yield Row(where, found, columns, cells)

    @cached_property
    def _ranks(self) -> dict[str, list[tuple[str, ...]]]:
        return {
            field: [(rank,) if isinstance(rank, str) else rank for rank in ranks]
            for field, ranks in self.names.items()
        }

    @cached_property
    def _heads(self) -> dict[str, set[str]]:
        return {
            field: {
                plain_name(n) for name in self.spellings(field) for n in (name, name.split(".")[0])
            }
            for field in self.names
        }

    def _check(self, opening: Sequence[Record]) -> None:
        found = {field for record in opening for field in self._locate(*record)}
        if missing := [field for field in self.required if field not in found]:
            usual, *others = self.spellings(missing[0])
            wanted = " or ".join([usual, *others[:5]])
            paths = list(dict.fromkeys(p for record in opening for p in paths_in(record.cells)))
            listed = ", ".join(path[:50] for path in paths[:20]) or "none"
            raise Refused(f"In the file, no column is named {wanted}. The columns are: {listed}.")

    def _locate(self, where: str, cells: Mapping[str, object]) -> dict[str, Path]:
        present = set(map(plain_name, cells))
        aside = {
            name for name, others in self.unless.items() if present & set(map(plain_name, others))
        }
        paths = {}
        for field, ranks in self._ranks.items():
            for rank in ranks:
                hits = [path for name in rank if name not in aside for path in _find(name, cells)]
                if len(hits) > 1:
                    both = " and ".join(repr(hit[0].strip()) for hit in hits)
                    raise Refused(
                        f"{where}: {both} could each be the {field} column. Choose or rename one."
                    )
                if hits:
                    paths[field] = hits[0]
                    break
        return paths


def paths_in(cell: object, depth: int = 3) -> Iterator[str]:
    """Yield the dotted path of each value in nested objects, and in lists of them."""
    cell = structured(cell)
    if isinstance(cell, list) and cell:
        yield from paths_in(cell[0], depth) if isinstance(cell[0], dict) else ()
    elif isinstance(cell, dict) and depth:
        for key, inner in islice(cell.items(), 200):
            yield str(key)
            yield from (f"{key}.{path}" for path in paths_in(inner, depth - 1))


def _find(name: str, cells: Mapping[str, object]) -> list[Path]:
    if flat := [(key,) for key in cells if plain_name(key) == plain_name(name)]:
        return [*flat]
    head, *inner = name.split(".")
    nested = [(key, *inner) for key in cells if inner and plain_name(key) == plain_name(head)]
    return [path for path in nested if _follow(cells, path) is not None]


def _follow(cell: object, path: Path) -> object:
    """Find the value at a path, or None. In a list, the path is followed in every item."""
    if not path:
        return cell
    cell = structured(cell)
    if isinstance(cell, list):
        found = [value for item in cell if (value := _follow(item, path)) is not None]
        return found if found or not cell else None
    return _follow(cell.get(path[0]), path[1:]) if isinstance(cell, dict) else None


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name[:100]).casefold()
