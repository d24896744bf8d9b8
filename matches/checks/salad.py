"""Tells English from a salad of the source's words, by a model that `scripts.fit_salad` fits."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from operator import gt, mul
from pathlib import Path

from matches.checks.grammar import Pair, seams
from matches.text import FUNCTION_WORDS, Text

FITTED = Path(__file__).with_name("fitted") / "salad.json"
SIGNS = ("bias", "fluency", "tacked_on", "backward")
LEAST_LOG_ODDS = -4.0
"""Far below even odds, since a wrong rejection costs an honest agent a whole task."""


@dataclass(frozen=True)
class Model:
    weights: dict[str, float]
    affinities: dict[Pair, float]
    """The log of how much more often than by chance one class follows another; 0 if left out."""


def is_salad(source: Text, answer: Text) -> bool:
    return prose_log_odds(source, answer) < LEAST_LOG_ODDS


def prose_log_odds(source: Text, answer: Text) -> float:
    model = _model()
    return float(sum(map(mul, model.weights.values(), signs(source, answer, model.affinities))))


def signs(source: Text, answer: Text, affinities: Mapping[Pair, float]) -> tuple[float, ...]:
    """In the order of `SIGNS`. The constants temper the evidence of a very few words.

    Phrases strung together meet where a function word follows a content word, which looks fluent.
    But nearly all of their seams are of that kind, and they often step backward in the source.
    """
    joins = seams(source, answer)
    tacked_on = [1 for a, b in joins if b in FUNCTION_WORDS and a not in FUNCTION_WORDS]
    places = list(filter(None, map(source.singles.get, answer.stems)))
    return (
        1.0,
        sum(map(affinities.get, joins, repeat(0.0))) / (len(joins) + 4),
        len(tacked_on) / (len(joins) + 4),
        (sum(map(gt, places, places[1:])) + 1) / (len(places) + 3),
    )


@cache
def _model() -> Model:
    fitted = json.loads(FITTED.read_bytes())
    rows = fitted["affinities"].items()
    pairs = {(first, second): value for first, row in rows for second, value in row.items()}
    return Model(fitted["weights"], pairs)
