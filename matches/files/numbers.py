"""Numbers as people write them: 0.5 or 0,5, and 1,234.5 or 1.234,5 or 1 234,5."""

import math
import re
from array import array
from collections.abc import Iterable

from matches.files.rows import Row
from roster.errors import Refused

_UNKNOWN = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "–", "—"}
_DECORATION = re.compile(r"[\s'’$]")
_EITHER = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_FORMS = {
    decimal: re.compile(
        rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*)(?:[{decimal}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for decimal, group in (".,", ",.")
}


class NumberColumn:
    """A column is collected whole, because only the rest of it can say what 1,234 means."""

    def __init__(self, field: str, *, most: float, whole: bool = False, optional: bool = False):
        self.field = field
        self.values = array("d")
        self.decimal_marks: set[str] = set()
        self._most = most
        self._whole = whole
        self._optional = optional
        self._open: dict[str, list[int]] = {}
        self._first_open: dict[str, tuple[str, str]] = {}

    def add(self, row: Row, *, optional: bool = False) -> None:
        cell = row.cells.get(self.field)
        plain = isinstance(cell, int | float) and not isinstance(cell, bool)
        value = float(cell) if plain else self._parse(row)  # type: ignore[arg-type]
        if math.isnan(value):
            if not (optional or self._optional):
                raise row.fault(f"{self.field} is missing.")
        elif not 0 <= value <= self._most:
            raise row.fault(f"{self.field} must be from 0 to {self._most:g}, not {cell}.")
        self.values.append(value)

    def settle(self, file_marks: set[str]) -> None:
        """Decide the values that could be read two ways, given the whole file's decimal marks."""
        for mark, indices in self._open.items():
            if self._groups_thousands(mark, self.decimal_marks or file_marks):
                for index in indices:
                    self.values[index] = round(self.values[index] * 1000)

    def _groups_thousands(self, mark: str, decimal_marks: set[str]) -> bool:
        if self._whole and (mark == "," or decimal_marks == {","}) and not self.decimal_marks:
            return True
        if len(decimal_marks) == 1:
            # Without the column's own word, thousands of seconds or dollars are the less likely.
            if mark in decimal_marks or self.decimal_marks:
                return mark not in decimal_marks
        elif mark == "." and not self.decimal_marks:
            return False
        where, text = self._first_open[mark]
        raise Refused(
            f"{where}: {self.field} is {text}, which could be a decimal or thousands. "
            f"Write it with a decimal point and no thousands separator."
        )

    def _parse(self, row: Row) -> float:
        written = row.text(self.field, most=60)
        if written.isascii() and written.isdigit():
            return float(written)
        if written.casefold() in _UNKNOWN:
            return math.nan
        text = _DECORATION.sub("", written)
        scale = 100 if text.endswith("%") and self._most == 1 else 1
        text = text.removesuffix("%") if scale > 1 else text
        if scale == 1 and (either := _EITHER.fullmatch(text)):
            self._open.setdefault(either[1], []).append(len(self.values))
            self._first_open.setdefault(either[1], (row.where, text))
            return float(text.replace(",", "."))
        for decimal, form in _FORMS.items():
            if form.fullmatch(text) and text.lstrip("+-.,")[:1].isdigit():
                if "." in text or "," in text:
                    self.decimal_marks.add(decimal)
                group = "," if decimal == "." else "."
                return float(text.replace(group, "").replace(decimal, ".")) / scale
        raise row.fault(f"{self.field} must be a number, not {written!r}.")


def settle(columns: Iterable[NumberColumn]) -> None:
    columns = list(columns)
    marks = {mark for column in columns for mark in column.decimal_marks}
    for column in columns:
        column.settle(marks)
