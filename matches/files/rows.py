"""One row of a file, and its cells as text, flags or the lists and objects that they spell."""

import ast
import dataclasses
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from roster.errors import Refused

_YES = {"1", "1.0", "true", "t", "yes", "y"}
_NO = {"0", "0.0", "false", "f", "no", "n"}
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY = re.compile(
    rf"({_STRING}|\}})(\s+(?=['\"{{]))?|\b(?:array|np\.\w+)(?=\()|,\s*dtype=[^()]*|\s"
)
_LONGEST_LITERAL = 2_000_000


class Record(NamedTuple):
    """A row under the file's own column names."""

    where: str
    """Its place in the file, such as "Row 12", for messages."""
    cells: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Row:
    """A row under our field names."""

    where: str
    cells: Mapping[str, object]
    columns: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """The column that each field was read from."""
    record: Mapping[str, object] = dataclasses.field(default_factory=dict)
    """All its cells, under the file's own names."""

    def fault(self, problem: str) -> Refused:
        return Refused(f"{self.where}: {problem}")

    def text(self, field: str, *, required: bool = False, most: int = 1_000_000) -> str:
        text = self.as_text(self.cells.get(field), field, most)
        if required and not text:
            raise self.fault(f"{field} is empty.")
        return text

    def label(self, field: str, *, required: bool = False, most: int = 100) -> str:
        """Read a name, in which a run of spaces of any kind is one space."""
        return " ".join(self.text(field, required=required, most=most).split())

    def flag(self, field: str, default: bool) -> bool:
        text = self.text(field).casefold()
        if text and text not in _YES | _NO:
            raise self.fault(f"{field} must be true or false, not {text[:30]!r}.")
        return text in _YES if text else default

    def as_text(self, cell: object, field: str, most: int = 1_000_000) -> str:
        if cell is None:
            return ""
        if isinstance(cell, list | dict):
            raise self.fault(f"{field} must be text, not a list or an object.")
        if isinstance(cell, float) and (cell.is_integer() or math.isnan(cell)):
            return "" if math.isnan(cell) else str(int(cell))
        text = str(cell).strip()
        if len(text) > most:
            raise self.fault(f"{field} has {len(text):,} characters; the limit is {most:,}.")
        if "\0" in text:
            raise self.fault(f"{field} holds a NUL character, so it is not text.")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise self.fault(f"{field} holds half of a Unicode character.") from None
        return unicodedata.normalize("NFC", text.replace("\r\n", "\n"))


def structured(cell: object) -> object:
    """Read the list or object that a cell spells in JSON, Python or NumPy. Other cells stay."""
    if not isinstance(cell, str) or len(cell) > _LONGEST_LITERAL:
        return cell
    text = cell.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return cell
    for parse in (json.loads, _python_literal):
        try:
            found = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return found if isinstance(found, list | dict) else cell
    return cell


def _python_literal(text: str) -> object:
    """NumPy prints no comma between items, and Python would join two strings into one."""
    plain = _NUMPY.sub(lambda m: (m[1] or "").replace("\n", r"\n") + ("," if m[2] else ""), text)
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(plain)
