"""Signs that a statement departs from its passage. A higher value is always worse."""

import math
import re
from collections.abc import Mapping
from itertools import filterfalse, pairwise

from matches.detectors.entailment import Inference
from matches.statements.splitting import Statement
from matches.text import compounds, stem, stems
from matches.values import POWERS, figures, numbers

USUALLY_NEW = 0.4
"""A fair paraphrase can have this share of content words that the passage lacks."""
SUREST = 7.0
"""The most log-odds that a model is credited with, either way."""

_CAPITALISED = re.compile(r"[A-Z](?:(?<=[\w,] .)[a-z]{2,}|(?<=^.)[a-z]+(?= [A-Z][a-z]))")
_OPENER = re.compile(r"^(?:\w+(?:ing|ous|ward|ed|mer|ther|side)|Despite|Unlike|Open) (?=[A-Z])")
"""A first word that has its capital from its place, as in "Quoting Fenwick"."""
_CODE = re.compile(
    r"""\b[A-Z]+-?\d+|(?<=[\d%FC]\ )\([^()]{1,20}\)|\b(?:hundred|thousand|[mb]illion)s\b
    |\b\d{3}0s\b|\b\d\d?(?:st|nd|rd|th)(?=-|\ cent)|\b[Ss]teps?\ \d+(?:[-–]\d+)?
    |out\ of\ (?:5|10)\b|\b24/7|\b\d+\ words\b""",
    re.VERBOSE,
)
"""Figures that a writer adds to the passage's, which are left to the models: "COVID-19",
"60°F (15°C)", "millions", "1980s", "17th century", "step 3" and "out of 5"."""
_CALENDAR_WORD = re.compile(r"\w+days?|\w+uary|\w+(?:em|to)ber|Mon|Tue|Wed|Thu|Fri|Sat|Sun")
"""Passages often abbreviate these, or give them in figures."""
_LABEL = re.compile(r"^[^:]{1,40}:")
_SCALES = frozenset(map(stem, POWERS))


def value_features(statement: Statement) -> dict[str, float]:
    """Numbers and names that neither the passage nor the question has."""
    return {
        "unknown_number": _has_unknown_number(statement),
        "unknown_name": _has_unknown_name(statement),
    }


def word_features(statement: Statement) -> dict[str, float]:
    """How far the wording is from the passage's. Good paraphrase looks bad by these."""
    source, new = statement.source, len(_new_words(statement))
    evidence = statement.evidence()
    kept = frozenset().union(*(source.pairs[index] for index in evidence))
    pairs = set(pairwise(statement.stems))
    return {
        "mostly_new": max(0.0, new / (len(statement.content) + 1) - USUALLY_NEW),
        "new_pairs": len(pairs - kept) / (len(pairs) + 1),
        "scattered": math.log1p(len(evidence)),
    }


def model_features(
    first: Inference, second: Inference, unknown: Mapping[str, float]
) -> dict[str, float]:
    """An unknown name that the model accepts is often an alias, as "Oscar" for "Academy Award"."""
    return {
        "first_doubt": _doubt(first),
        "first_contradiction": first.contradiction,
        "second_doubt": _doubt(second),
        "second_contradiction": second.contradiction,
        "doubted_name": unknown["unknown_name"] * (1 + _doubt(second)),
    }


def _doubt(inference: Inference) -> float:
    """The log-odds against entailment, scaled to run from -1 to 1."""
    against = math.log((inference.neutral + inference.contradiction) / inference.entailment)
    return max(-1.0, min(against / SUREST, 1.0))


def _new_words(statement: Statement) -> set[str]:
    known = statement.source.places
    joined = re.findall(r"\b\w++-\w+", statement.text) if "-" in statement.text else []
    parts = {s for word in joined if known.keys() & compounds(word) for s in stems(word)}
    return {s for s in statement.content - statement.asked - parts if s not in known}


def _has_unknown_number(statement: Statement) -> bool:
    """Small numbers in words do not count: "two brothers" is usually the writer's own count."""
    if not any(stem[0].isdigit() or stem in _SCALES for stem in statement.content):
        return False
    said = numbers(_CODE.sub("", statement.text), least_spelled=11)
    if statement.source.numbers.issuperset(said):
        return False
    known = [*statement.source.numbers, *figures(statement.question)]
    return not all(any(map(number.restates, known)) for number in said)


def _has_unknown_name(statement: Statement) -> bool:
    if not statement.source.is_english:
        return False  # German capitalises every noun, and many scripts have no capitals.
    if statement.is_short_answer:
        text = f"is {statement.text.removeprefix('Yes')}"
    else:
        text = _OPENER.sub("it ", _LABEL.sub(":", statement.text))
    known = statement.source.places
    names = set(map(stem, filterfalse(_CALENDAR_WORD.fullmatch, _CAPITALISED.findall(text))))
    if known.keys() >= names or (statement.is_title_case and not statement.is_short_answer):
        return False
    roots = statement.source.name_roots
    return not all(name.startswith(roots) for name in names & _new_words(statement))
