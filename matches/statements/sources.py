"""Reads a passage as facts that a model can take as a premise: sentences, table rows and fields."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from matches.languages import is_english
from matches.text import (
    FRAMING,
    FUNCTION_WORDS,
    UNSPACED,
    Span,
    compounds,
    sentence_spans,
    stems,
    words,
)
from matches.values import Number, numbers, spellings

_JSON_TOKEN = re.compile(r'(?P<text>"(?:[^"\\]|\\.)*")(?P<key>\s*:)?|[{}\[\]]|[^\s,:{}\[\]"]+')
_JSON_START = re.compile(r"^[ \t]*[{\[]\s*[\"{]", re.MULTILINE)
_TABLE = re.compile(
    r"^(?P<head>[^|\n]*+\|.*+)\n[ \t|:]*+-[-\t |:]*+\r?\n(?P<rows>(?:[^|\n]*+\|.*+\n?)+)",
    re.MULTILINE,
)
_WORD_JOIN = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_")
_CLOCK = re.compile(
    r"(?<![\d:])(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d|0)(?![\d:]| ?[AaPp]\.?[Mm])"
)
_HAS, _LACKS, _UNKNOWN = "It has {}.", "It does not have {}.", "It is unknown whether it has {}."
_FLAGS = {"true": _HAS, "yes": _HAS, "false": _LACKS, "no": _LACKS, "null": _UNKNOWN, "": _UNKNOWN}
"""As sentences, since a model that reads "Music: null" often finds that there is music."""
_CONTAINERS = frozenset({"attributes", "properties", "fields", "data", "info", "is", "has"})
"""Words in a key that say nothing of its value."""
_CHUNK_LABEL = re.compile(
    r"^(?:(?:passage|chunk|document|source) ?\d+ ?:|\[\d+\]) ?", re.IGNORECASE
)
_PLAIN_MARKS = {
    **str.maketrans("º’‘“”‑−", "°''\"\"--", "\u00ad\u200b\u2060\ufeff"),
    **{ord(fraction): f" {fraction}" for fraction in "¼½¾⅓⅔"},  # or 3½ would become 31/2
}
_LONGEST_FIELD = 12
"""Words. A longer value is running text, and is read sentence by sentence."""


@dataclass(frozen=True, slots=True)
class Fact:
    span: Span
    """Where it stands in the passage."""
    text: str
    label: str = ""
    """The name of the field whose running text it is part of."""


class Source:
    """A passage's facts, with the indexes that find the evidence for a statement."""

    def __init__(self, raw: str) -> None:
        self.facts = list(_facts(raw))
        self.is_english = is_english(raw)
        self.stems = [stems(fact.text) for fact in self.facts]
        self.vocabulary = frozenset().union(*self.stems)
        self.pairs = [frozenset(pairwise(each)) for each in self.stems]
        self.places: dict[str, list[int]] = {}
        """For each content stem, the facts that hold it."""
        self.numbers: set[Number] = set()
        self.spellings: dict[Decimal, str] = {}
        for index, fact in enumerate(self.facts):
            values = numbers(fact.text)
            self.numbers.update(values)
            self.spellings |= spellings(fact.text)
            spelled = (str(number.value) for number in values)
            for stem in {*self.stems[index], *compounds(fact.text), *spelled} - FUNCTION_WORDS:
                self.places.setdefault(stem, []).append(index)
        telling = self.places.keys() - FRAMING if self.is_english else filter(_tells, self.places)
        count = len(self.facts)
        self.rarity = {stem: math.log(1 + count / len(self.places[stem])) for stem in telling}
        """For each stem that can point to a fact, how much it counts."""
        self.bulk = [(len(each) + 10) ** 0.3 for each in self.stems]
        """What a fact's worth as evidence is divided by, so that a long one does not always win."""

    @cached_property
    def name_roots(self) -> tuple[str, ...]:
        """How a name of the passage may start in another form: "Chinese", "Governor" for "Gov."."""
        written = (word for fact in self.facts for word in words(fact.text))
        names = {word.lower() for word in written if len(word) > 2 and word.istitle()}
        long_stems = (stem[:5] for stem in self.places if len(stem) >= 5)
        return (*(name[:4] for name in names - FUNCTION_WORDS), *long_stems)

    def premise(self, indexes: Iterable[int]) -> str:
        facts = (self.facts[index] for index in sorted(indexes))
        return " ".join(
            f"{label}{': ' if label else ''}{' '.join(fact.text for fact in run)}"
            for label, run in groupby(facts, lambda fact: fact.label)
        )


def _tells(stem: str) -> bool:
    """Outside English, shortness is the best sign of a function word."""
    return len(stem) > 3 or stem[0].isdigit() or bool(UNSPACED.match(stem))


@lru_cache(maxsize=64)
def read_source(raw: str) -> Source:
    """Cached, since every agent of a round answers on the same passages."""
    return Source(raw)


def _facts(raw: str) -> Iterator[Fact]:
    done = 0
    while (record := _next_record(raw, done)) is not None:
        yield from _prose_and_tables(raw, done, record[0])
        yield from _fields(raw, *record)
        done = record[1]
    yield from _prose_and_tables(raw, done, len(raw))


def _next_record(raw: str, start: int) -> Span | None:
    """The span of the next JSON object or list that starts a line."""
    while opening := _JSON_START.search(raw, start):
        first = opening.end() - len(opening[0].lstrip())
        try:
            return first, json.JSONDecoder(strict=False).raw_decode(raw, first)[1]
        except json.JSONDecodeError as error:
            start = max(error.pos, opening.end())
        except (RecursionError, ValueError):
            break
    return None


def _prose_and_tables(raw: str, start: int, end: int) -> Iterator[Fact]:
    for table in find_tables(raw, start, end):
        yield from _sentences(raw, start, table.start())
        yield from table_facts(table)
        start = table.end()
    yield from _sentences(raw, start, end)


def _sentences(raw: str, start: int, end: int) -> Iterator[Fact]:
    for first, last in sentence_spans(raw[start:end]):
        text = _CHUNK_LABEL.sub("", tidy(raw[start + first : start + last]))
        yield Fact((start + first, start + last), text)


def find_tables(raw: str, start: int = 0, end: int | None = None) -> Iterable[re.Match[str]]:
    """The Markdown tables of a text."""
    return _TABLE.finditer(raw, start, len(raw) if end is None else end) if "|" in raw else ()


def table_facts(table: re.Match[str]) -> Iterator[Fact]:
    """A fact for each cell, which names its row and its column."""
    corner, *columns = _cells(table["head"])
    start = table.start("rows")
    for line in table["rows"].splitlines(keepends=True):
        name, *cells = _cells(line)
        span = (start, start + len(line.rstrip()))
        start += len(line)
        if not cells:
            yield Fact(span, f"{corner}: {name}.")
        for column, cell in zip(columns, cells, strict=False):
            if cell:
                yield Fact(span, f"The {column.lower()} of {name} is {cell}.")


def _cells(line: str) -> list[str]:
    return [tidy(cell).strip("*") for cell in line.strip().strip("|").split("|")]


def _fields(raw: str, start: int, end: int) -> Iterator[Fact]:
    """A fact for each value of a JSON record. Neighbours with one value share a fact."""
    for (parent, value), same in groupby(_leaves(raw, start, end), lambda leaf: leaf[:2]):
        leaves = list(same)
        if value.lower() in _FLAGS or len(value.split()) > _LONGEST_FIELD:
            for leaf in leaves:
                yield from _field(raw, f"{parent} {leaf.key}", value, leaf.span)
        else:
            name = f"{parent} {', '.join(leaf.key for leaf in leaves[:_LONGEST_FIELD])}"
            yield from _field(raw, name, value, (leaves[0].span[0], leaves[-1].span[1]))


class _Leaf(NamedTuple):
    parent: str
    value: str
    key: str
    span: Span


def _leaves(raw: str, start: int, end: int) -> Iterator[_Leaf]:
    path, key_start = [""], None
    for token in _JSON_TOKEN.finditer(raw, start, end):
        text = json.loads(token["text"], strict=False) if token["text"] else token[0]
        if token["key"]:
            path[-1], key_start = tidy(_WORD_JOIN.sub(" ", text)).lower(), token.start()
            continue
        if token[0] in ("{", "["):
            path.append("")
        elif token[0] in ("}", "]"):
            path.pop()
        else:
            *_, parent, key = "", "", *filter(None, path)
            yield _Leaf(parent, text, key, (key_start or token.start(), token.end()))
        key_start = None


def _field(raw: str, name: str, value: str, span: Span) -> Iterator[Fact]:
    name = " ".join(w for w in dict.fromkeys(name.split()) if w not in _CONTAINERS) or name.strip()
    if value.lower() in _FLAGS:
        yield Fact(span, _FLAGS[value.lower()].format(name))
    elif len(value.split()) <= _LONGEST_FIELD:
        value = _CLOCK.sub(_twelve_hour, value).replace("M-", "M to ")
        yield Fact(span, f"{name.capitalize()}: {tidy(value).rstrip('.')}.")
    else:
        place = span[0]
        for first, last in sentence_spans(value):
            written = json.dumps(value[first:last], ensure_ascii=False)[1:-1]
            found = raw.find(written, place, span[1])
            place = max(place, found)
            sentence = (found, found + len(written)) if found >= 0 else span
            yield Fact(sentence, tidy(value[first:last]), label=name.capitalize())


def tidy(text: str) -> str:
    """The text on one line, with afternoons on the 12-hour clock, which models know best."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_PLAIN_MARKS)).replace("⁄", "/")
    text = " ".join(text.split())
    if ":" not in text:
        return text
    return _CLOCK.sub(lambda time: _twelve_hour(time) if int(time["hour"]) > 12 else time[0], text)


def _twelve_hour(time: re.Match[str]) -> str:
    hour, minute = int(time["hour"]), int(time["minute"])
    return f"{hour % 12 or 12}:{minute:02} {'AM' if hour < 12 else 'PM'}"
