"""Decides whether an answer addresses its question, where there is no reference to say so."""

import re

from matches.cases import Brief
from matches.questions import Model
from matches.questions.terms import content_stems
from matches.statements.sources import read_source
from matches.text import analyse_source

LEAST_SHARE = 0.25
"""Of the question's words that the passage's best sentence has."""
SHORT_ANSWER = 5
"""Content words. A short answer may stand a sentence away from the words of its question."""


def addresses(brief: Brief, answer: str, model: Model | None = None) -> bool:
    """A true statement about something else fails: neither it nor its evidence has the topic."""
    sentences = analyse_source(brief.source).sentence_sets
    asked, said = content_stems(brief.question), content_stems(answer)
    found = [len((said - asked) & sentence) for sentence in sentences]
    best, most = max((len(asked & s) for s in sentences), default=0), max(found, default=0)
    if not best or not most:
        return True  # the passage is worded otherwise, or the answer is not from it
    reach, near = int(len(said) <= SHORT_ANSWER), set(said)
    for index in (index for index, count in enumerate(found) if 2 * count > most):
        near.update(*sentences[max(index - reach, 0) : index + reach + 1])
    if len(asked & near) > LEAST_SHARE * best or _is_labelled(brief.source, asked, said):
        return True
    if model is None or reach:
        return bool(asked & near)
    # A sentence that answers "Who built it?" implies that somebody did.
    implied, *_ = model.infer(answer, brief.question)
    return implied >= (0.05 if asked & near else 0.5)


def _is_labelled(source: str, asked: set[str], said: set[str]) -> bool:
    """A table's cell or a record's value may stand far from the heading that the question names."""
    if not re.search(r"[|{]", source):
        return False
    return any(
        said.issubset(fact) and asked.intersection(fact) for fact in read_source(source).stems
    )
