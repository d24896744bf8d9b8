"""Reads the numbers of a text as values, so that "$2.5 million" equals "$2,500,000"."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from text_to_num import alpha2digit

POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SHORT_POWERS = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "tn": 12}
_SMALL = {"zero": "0", "one": "1", "two": "2", "first": "1st", "second": "2nd", "third": "3rd"}
_SMALL_NUMBER = re.compile(rf"\b(?<!-)(?a:{'|'.join(_SMALL)})\b(?![-'’])", re.IGNORECASE)
"""The library leaves these as words where they stand alone."""
_AND_A_HALF = re.compile(r"\b([\w-]{1,20}?)(?:[ -]and[ -]a[ -]half| 1/2)\b")
_DIGIT = re.compile(r"\d")
_FIGURE = re.compile(
    rf"""(?=[$£€.\d])(?P<currency>[$£€]\ ?)?
    (?P<digits>(?:\d{{1,15}}(?:,\d{{3}}(?!\d)){{0,5}}(?:\.\d{{1,15}})?|(?<![\w.])\.\d{{1,15}}))
    (?:[ -]?(?P<scale>{"|".join(POWERS)}|bn)\b|(?P<letter>{"|".join(_SHORT_POWERS)})\b)?""",
    re.IGNORECASE | re.VERBOSE,
)


class Number(NamedTuple):
    value: Decimal
    """Without its sign, since a fall "of 5%" and a change "of -5%" are the same fact."""
    digits: Decimal
    """As written, before any scale: 2.5 for "2.5 million"."""
    step: Decimal
    """What it may have been rounded to: 100,000 for "2.5 million", and 0 for a year or a count."""

    def restates(self, other: "Number") -> bool:
        """Whether this is `other`, exactly or rounded up or down."""
        if self.value == other.value or abs(self.value - other.value) < self.step:
            return True
        # A table may give its scale once, and a range at its end: "from 2 to 3 million".
        unscaled = self.value == self.digits or other.value == other.digits
        return unscaled and self.digits == other.digits


def figures(text: str) -> list[Number]:
    """The numbers that are written in digits."""
    return list(starmap(_number, _FIGURE.findall(text))) if _DIGIT.search(text) else []


def numbers(text: str, least_spelled: int = 0) -> list[Number]:
    """The figures, then the numbers in English words, apart from those under `least_spelled`."""
    text = with_halves(text.encode(errors="replace").decode())
    written = figures(text)
    rest = _FIGURE.sub(",", text) if written else text
    return written + [n for n in figures(in_digits(rest)) if n.value >= least_spelled]


def in_digits(text: str) -> str:
    """Write the numbers that are in English words as digits."""
    text = alpha2digit(text, "en")
    if not any(map(text.lower().__contains__, _SMALL)):
        return text
    return _SMALL_NUMBER.sub(lambda found: _SMALL[found[0].lower()], text)


def with_halves(text: str) -> str:
    """Write "three and a half" and "3 1/2" as 3.5."""

    def replace(found: re.Match[str]) -> str:
        whole = in_digits(found[1])
        return f"{whole}.5" if whole.isdecimal() else found[0]

    return _AND_A_HALF.sub(replace, text) if "half" in text or "1/2" in text else text


def spellings(text: str) -> dict[Decimal, str]:
    """How the text writes each of its figures, without the currency."""
    return {
        _number(*found.groups("")).value: text[found.start("digits") : found.end()]
        for found in (_FIGURE.finditer(text) if _DIGIT.search(text) else ())
    }


def respell(text: str, spelled: Mapping[Decimal, str]) -> str:
    """Write each large or decimal figure as `spelled` does, since models compare spellings."""

    def replace(found: re.Match[str]) -> str:
        value = _number(*found.groups("")).value
        if value not in spelled or (found["digits"].isdigit() and value < 10_000):
            return found[0]
        return f"{found['currency'] or ''}{spelled[value]}"

    return _FIGURE.sub(replace, text) if _DIGIT.search(text) else text


@lru_cache(maxsize=4096)
def _number(currency: str, written: str, scale: str, letter: str) -> Number:
    digits = Decimal(written.replace(",", ""))
    scale = (scale or letter).lower()
    if scale in ("m", "b") and not currency:
        scale = ""  # "100m" may be a distance, and "12B" a flat.
    power = (POWERS | _SHORT_POWERS).get(scale, 0)
    last_place = int(digits.normalize().as_tuple().exponent) + power
    is_year = len(written) == 4 and written[:2] in ("18", "19", "20") and not currency
    rounded = "." in written or (last_place >= 2 and not is_year)
    value = digits.scaleb(power)
    # One significant digit is too coarse to trust: "$1 billion" does not restate $1.9 billion.
    step = min(Decimal(1).scaleb(last_place), value / 10) if rounded else Decimal(0)
    return Number(value, digits, step)
