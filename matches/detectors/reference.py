"""Compares an answer with the known answers to its question, by whole tokens."""

import re
from decimal import Decimal

from matches.cases import Brief
from matches.text import FRAMING, FUNCTION_WORDS, NEGATIONS, plain, root, stem

FREE_WORDS = 12
"""Content words that an answer may add to the question and the reference at no cost."""
FREE_NUMBERS = 2

_TOKEN = re.compile(r"[^\W\d_]+|(?:(?<![\w%)])-)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?")


def agreement(brief: Brief, answer: str) -> float:
    """From 0 to 1: how much of the closest reference the answer gives, and little else."""
    given, asked = _tokens(answer), _tokens(brief.question)
    return max((_agreement(given, asked, _tokens(known)) for known in brief.answers), default=0.0)


def _agreement(given: set[str], asked: set[str], known: set[str]) -> float:
    wanted = known - FUNCTION_WORDS - asked or known - FUNCTION_WORDS or known
    extra = {token for token in given - known - asked if stem(token) not in FRAMING}
    if not wanted or _numbers(wanted) - given or len(_numbers(extra)) > FREE_NUMBERS:
        return 0.0
    if extra & NEGATIONS and not known & {"no", "not"} and len(extra) <= 2:
        return 0.0
    found = len(wanted & given) / len(wanted)
    # Half of a name is a partial answer alone, but a wrong one beside another half.
    if found < 0.5 or (found == 0.5 and extra):
        return 0.0
    return found * (FREE_WORDS / max(len(extra), FREE_WORDS)) ** 2


def _tokens(text: str) -> set[str]:
    text = plain(text).replace("−", "-").replace("n't", " not")
    return {_number(t) if t[-1].isdecimal() else root(t) for t in _TOKEN.findall(text)}


def _number(token: str) -> str:
    digits = format(Decimal(token.replace(",", "")), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _numbers(tokens: set[str]) -> set[str]:
    return {token for token in tokens if token[-1].isdecimal()}
