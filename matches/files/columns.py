"""Matching a file's column names to fields, and reading a row's cells."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from roster.errors import Refused

_YES = {"1", "1.0", "true", "t", "yes", "y"}
_NO = {"0", "0.0", "false", "f", "no", "n"}


@dataclass(frozen=True, slots=True)
class Columns:
    """The fields wanted, each with the column names that mean it. The first name is the usual."""

    names: Mapping[str, Sequence[str]]
    required: Sequence[str]

    def renamed(self, chosen: Mapping[str, str]) -> "Columns":
        """With the user's own column for some fields, which then must be there."""
        taken = {_plain(name) for name in chosen.values()}
        names = {f: [n for n in ns if _plain(n) not in taken] for f, ns in self.names.items()}
        names |= {field: [name] for field, name in chosen.items()}
        return Columns({f: ns for f, ns in names.items() if ns}, [*self.required, *chosen])

    def missing(self, header: Sequence[object]) -> list[str]:
        present = {_plain(cell) for cell in header}
        return [f for f in self.required if present.isdisjoint(map(_plain, self.names[f]))]

    def likeness(self, cells: Sequence[object]) -> tuple[int, bool]:
        """How much a row looks like a header, which a title in one cell does not."""
        known = {_plain(name) for names in self.names.values() for name in names}
        return len(known.intersection(map(_plain, cells))), sum(map(bool, cells)) > 1

    def locate(self, header: Sequence[object], where: str) -> dict[str, int]:
        """Each field's position in a header."""
        if missing := self.missing(header):
            wanted = " or ".join(self.names[missing[0]])
            found = ", ".join(str(cell)[:30] for cell in header[:12] if cell) or "none"
            raise Refused(f"{where}: no column is named {wanted}. The columns are: {found}.")
        plain = [_plain(cell) for cell in header]
        positions = {}
        for field, names in self.names.items():
            usual, *others = map(_plain, names)
            hits = [i for i, name in enumerate(plain) if name == usual]
            hits = hits or [i for i, name in enumerate(plain) if name in others]
            if len(hits) > 1:
                both = " and ".join(repr(header[i]) for i in hits)
                raise Refused(f"{where}: {both} could each be the {field} column. Rename one.")
            if hits:
                positions[field] = hits[0]
        return positions


def _plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name)[:100]).casefold()


@dataclass(frozen=True, slots=True)
class Row:
    where: str
    """Such as "Row 12", for messages."""
    cells: Mapping[str, object]

    def fault(self, problem: str) -> Refused:
        return Refused(f"{self.where}: {problem}")

    def text(self, field: str, *, required: bool = False, most: int = 1_000_000) -> str:
        text = self.as_text(self.cells.get(field), field)
        if required and not text:
            raise self.fault(f"{field} is empty.")
        if len(text) > most:
            raise self.fault(f"{field} has {len(text):,} characters; the limit is {most:,}.")
        return text

    def label(self, field: str, *, required: bool = False, most: int = 100) -> str:
        """A name, in which a run of spaces of any kind is one space."""
        return " ".join(self.text(field, required=required, most=most).split())

    def flag(self, field: str, default: bool) -> bool:
        text = self.text(field).casefold()
        if text and text not in _YES | _NO:
            raise self.fault(f"{field} must be true or false, not {text[:30]!r}.")
        return text in _YES if text else default

    def as_text(self, cell: object, field: str) -> str:
        if isinstance(cell, str):
            if "\0" in cell:
                raise self.fault(f"{field} holds a NUL character, so it is not text.")
            return unicodedata.normalize("NFC", cell.replace("\r\n", "\n").strip())
        if isinstance(cell, list | dict):
            raise self.fault(f"{field} must be text, not a list or an object.")
        if isinstance(cell, float) and (cell.is_integer() or math.isnan(cell)):
            return "" if math.isnan(cell) else str(int(cell))
        return "" if cell is None else str(cell)
