"""Reads an answer or a reference as terms that compare by value: words, quantities and times."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser

from matches.text import FRAMING, FUNCTION_WORDS, plain, root, sentence_spans, stems
from matches.values import figures, in_digits, with_halves

_CALENDAR = parser.parserinfo()
_UNITS = {
    root(spelling): f"unit {spellings.split()[0]}"
    for spellings in (
        *("second sec", "minute min", "hour hr hrs", "day", "week", "month", "year yr yrs"),
        *("millimetre millimeter mm", "centimetre centimeter cm", "metre meter", "inch"),
        *("kilometre kilometer km", "foot feet ft", "yard", "mile mi", "acre", "hectare"),
        *("milligram mg", "gram", "kilogram kilo kg", "tonne ton", "ounce oz", "litre liter"),
    )
    for spelling in spellings.split()
}
_ONES = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN = {"X" * (n // 10) + _ONES[n % 10]: Decimal(n) for n in range(2, 30) if n not in (5, 10)}
"""As in the names of kings. A single capital is more often a letter."""
_SCALE = r"(?:[ -]?(?:hundred|thousand|[mb]illion|trillion|bn)\b|(?:k|mn?|b|tn)\b)"
_VALUE = re.compile(
    rf"""(?P<date>\b\d{{4}}-\d\d-\d\d\b|\b\d\d?[/.]\d\d?[/.]\d{{4}}\b)
    |(?P<version>(?<![\d.])\d{{1,4}}(?:\.\d{{1,4}}){{2,5}}\b)
    |(?P<clock>\b\d\d?(?:[:.]\d\d)?\ ?[ap]\.?m\b\.?|\b\d\d?:\d\d(?::00)?\b)
    |(?P<fraction>\b[1-9]/[2-9]\b(?!/))
    |(?P<minus>(?<![\w%).])(?<![\d%)]\ )-|\b(?:minus|negative)\ )?
     (?P<figure>(?:[$£€]\ ?)?
      (?:\d{{1,15}}(?:,\d{{3}}(?!\d)){{0,5}}(?:\.\d{{1,15}})?|(?<![\w.])\.\d{{1,15}}){_SCALE}?)
     (?:(?P<percent>\ ?%|\ per\ ?cent\b)|(?:st|nd|rd|th|'?s)\b)?""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTHING = re.compile(r"^\W*(?:none|nobody|no one|nothing)\W*$", re.IGNORECASE)
_VULGAR = re.compile(r"(\d*) ?([¼-¾⅐-⅞])")
_DASH = re.compile("[‐-―−]")
_DOTTED = re.compile(r"\b(?:[A-Z]\.){1,5}[A-Z]\b\.?")
_SHORT_YEARS = re.compile(r"\b(1[5-9]|20)(\d\d)[-/](\d\d)\b(?![-/]\d)")
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:(?:[. ]\d{3}){2,4}| 000)(?!\.?\d)")
"""As in 2.500.000 and 2 500 000. With one group, a dot may be a decimal point."""
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(\d{1,3}),(\d\d?)(?![.,]?\d)")
_MYRIADS = re.compile(r"(\d{1,9}(?:\.\d{1,4})?)([万萬亿億])(?!\d)")
_EASTERN_DATE = re.compile(r"(\d{4})年(\d\d?)月(\d\d?)日")
_CODED = re.compile(r"\b(?:USD|EUR|GBP) ?(?=\d)")
_SPACED_SCALE = re.compile(r"([$£€][\d.,]+) (?=(?:mn?|tn)\b)", re.IGNORECASE)
_METRES = re.compile(r"(?<=\d) m\b(?![./])")
_WORD = re.compile(r"(?<!\w)A(?= [a-z])|'s\b|([^\W\d_]+)")


class Quantity(NamedTuple):
    value: Decimal
    digits: Decimal
    """As written, before any scale: 2.5 for "2.5 million"."""
    step: Decimal
    """How far rounding may have moved it. That is 0 for a year or a count."""
    percent: bool = False

    def equals(self, known: "Quantity", scale: int = 0) -> bool:
        """Either may be rounded. `scale` is the power of ten in which the question asks."""
        powers = {0}
        if self.percent != known.percent:
            powers.add(2 if self.percent else -2)
        elif (self.value == self.digits) != (known.value == known.digits):
            powers.add(scale if known.value == known.digits else -scale)
        # One digit is too coarse an answer: 0.7 does not give 0.66.
        step = self.step if 10 * self.step < abs(self.value) * Decimal("0.51") else 0
        for power in powers:
            gap = abs(self.value - known.value.scaleb(power))
            if not gap or gap < max(step, known.step.scaleb(power)):
                return True
        return False


class Clock(NamedTuple):
    minutes: int
    """Since midnight."""
    period: int
    """720 where a time such as 6:30 leaves the half of the day open, and otherwise 1,440."""

    def equals(self, known: "Clock") -> bool:
        return (self.minutes - known.minutes) % min(self.period, known.period) == 0


class Word(NamedTuple):
    root: str
    written: str

    @property
    def is_filler(self) -> bool:
        """Capitals make a name of "US", or of the "A" in "Gate A"."""
        return self.root in FUNCTION_WORDS and not self.written.isupper()

    @property
    def sort(self) -> str:
        """Months, units and single capitals are values: each excludes the others of its sort."""
        if len(self.written) == 1 and self.written.isupper():
            return "letter"
        return self.root.partition(" ")[0] if " " in self.root else "word"


Term = Word | Quantity | Clock


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def is_sentence(reference: str) -> bool:
    """A reference this long explains its answer, so an answer need not have all of it."""
    return len(reference.split()) >= 7


def content_stems(text: str) -> set[str]:
    return set(stems(text)) - FRAMING


@lru_cache(maxsize=4096)
def terms(text: str) -> tuple[Term, ...]:
    text = _VULGAR.sub(lambda m: f"{int(m[1][:15] or 0) + unicodedata.numeric(m[2]):.3g}", text)
    text = _NOTHING.sub("0", text.replace("below zero", "below"))
    text = with_halves(text)
    text = _DASH.sub("-", plain(text)).replace("n't", " not").replace("*", "")
    text = _DOTTED.sub(lambda found: found[0].replace(".", ""), text)
    return tuple(_read(_respelt(text) if any(map(str.isdigit, text)) else text, spelled=True))


def _respelt(text: str) -> str:
    """Write figures in the one way that `_VALUE` reads."""
    text = _SHORT_YEARS.sub(r"\1\2-\1\3", text)
    text = _EASTERN_DATE.sub(lambda m: f" {m[1]}-{m[2]:0>2}-{m[3]:0>2} ", text)
    text = _DECIMAL_COMMA.sub(r"\1.\2", text)
    text = _GROUPED.sub(lambda m: re.sub(r"\D", "", m[0]), text)
    text = _MYRIADS.sub(lambda m: f"{Decimal(m[1]).scaleb(4 if m[2] in '万萬' else 8):f}", text)
    text = _SPACED_SCALE.sub(r"\1", _CODED.sub("$", text))
    return _METRES.sub(" metres", text)


def _read(text: str, *, spelled: bool) -> Iterator[Term]:
    """With `spelled`, the text between figures is read again for numbers in words."""
    done = 0
    for found in (*_VALUE.finditer(text), None):
        gap = text[done : found.start() if found else None]
        yield from _read(in_digits(gap), spelled=False) if spelled else _words(gap)
        if found:
            yield from _value(found)
            done = found.end()


def _words(text: str) -> Iterator[Term]:
    for word in filter(None, _WORD.findall(text)):
        month = _CALENDAR.month(word) if word != "may" else None
        if word.lower() == "half":
            yield Quantity(Decimal("0.5"), Decimal("0.5"), Decimal(0))
        elif word in _ROMAN:
            yield Quantity(_ROMAN[word], _ROMAN[word], Decimal(0))
        elif word != "I" or len(text) < 40:
            yield Word(f"month {month}" if month else _UNITS.get(root(word), root(word)), word)


def _value(found: re.Match[str]) -> Iterator[Term]:
    written = found[0]
    if found["figure"]:
        yield _quantity(found)
        return
    if found["version"]:
        yield Word(f"version {written}", written)
        return
    if found["fraction"]:
        share = Decimal(written[0]) / Decimal(written[2])
        yield Quantity(share, share, Decimal(0))
        return
    with suppress(ValueError, OverflowError):
        if found["date"]:
            day = parser.parse(written, dayfirst="." in written)
            yield from terms(f"{day.day} {day:%B %Y}")
        else:
            time = parser.parse(re.sub(r"(?<=\d)\.(?=\d)", ":", written).replace(".", ""))
            open_half = "m" not in written.lower() and 0 < time.hour <= 12
            yield Clock(time.hour * 60 + time.minute, 720 if open_half else 1440)
        return
    yield from terms(re.sub(r"\W|(?<=\d)(?=[apAP])", " , ", written))


def _quantity(found: re.Match[str]) -> Quantity:
    value, digits, _ = figures(found["figure"])[0]
    _, significant, exponent = digits.normalize().as_tuple()
    inexact = "." in found["figure"] or value != digits or bool(found["percent"])
    step = Decimal(0)
    if inexact and digits and (len(significant) > 1 or digits < 1):
        step = Decimal(1).scaleb(min(int(exponent), 0)) * value / digits * Decimal("0.51")
        if len(significant) > 3:  # a computed figure moves by this much when its steps are rounded
            step = max(step, value / 500)
    sign = -1 if found["minus"] else 1
    return Quantity(sign * value, sign * digits, step, bool(found["percent"]))
