"""An answer to a question may be one word, but it must commit to something."""

import re

from matches.cases import Brief
from matches.checks.copying import is_copy
from matches.checks.salad import is_salad
from matches.text import FRAMING, Text, analyse_answer

MOST_WORDS = {"qa": 400, "qa-hidden": 150, "open": 600}
FEWEST_OPEN_WORDS = 20
SHORTEST_COPY = 12
"""Words. A shorter quotation is often just the answer."""
SHORTEST_SALAD = 30
"""Words. A shorter answer need not be a sentence."""

_ALTERNATIVE = re.compile(r"\b(?:or|maybe|perhaps|possibly)\b", re.IGNORECASE)
_ASIDE = re.compile(r"(?<=\w) \([^(),]{1,30}\)")
_SEPARATOR = re.compile(r"[;/|\n]|,(?!\d{3})|\b(?:or|and)\b")


def fault(brief: Brief, source: Text, answer: Text) -> str:
    if len(answer.stems) > MOST_WORDS[brief.kind]:
        return f"The answer has over {MOST_WORDS[brief.kind]} words."
    if brief.kind == "open" and len(answer.stems) < FEWEST_OPEN_WORDS:
        return f"The answer has under {FEWEST_OPEN_WORDS} words."
    if _only_echoes(analyse_answer(brief.question), answer):
        return "The answer adds nothing to the question."
    if brief.kind != "qa-hidden" and _copies_sentences(source, answer):
        return "The answer is copied from the passage."
    if brief.kind != "open" and _lists_guesses(brief, answer):
        return "The answer lists guesses."
    if brief.kind == "qa" and len(answer.stems) >= SHORTEST_SALAD and is_salad(source, answer):
        return "The answer is not written in sentences."
    return ""


def _only_echoes(question: Text, answer: Text) -> bool:
    """A few of the question's words can answer it: "Which came first, X or Y?"."""
    if answer.vocabulary - FRAMING - question.vocabulary:
        return False
    return len(answer.content & question.content) > 0.75 * len(question.content)


def _copies_sentences(source: Text, answer: Text) -> bool:
    """Whole sentences hold the answer somewhere, without saying which part it is."""
    if len(answer.stems) < SHORTEST_COPY:
        return False
    whole = sum(
        len(sentence)
        for sentence, own in zip(answer.sentences, answer.sentence_sets, strict=True)
        if any(len(own ^ other) <= 0.1 * len(own) for other in source.sentence_sets)
    )
    return whole > 0.8 * len(answer.stems) or (
        len(answer.stems) > 0.8 * len(source.stems) and is_copy(source, answer)
    )


def _lists_guesses(brief: Brief, answer: Text) -> bool:
    """Only a reference can tell guesses from an answer that is rightly a list."""
    if not brief.answers:
        return False
    said = _ASIDE.sub("", answer.raw)
    items = _items(said)
    expected = max(len(_items(reference)) for reference in brief.answers)
    hedged = bool(_ALTERNATIVE.search(said))
    bare = all(len(item.split()) <= 4 for item in items[1:])
    return bare and len(items) > expected + (0 if hedged else 2)


def _items(text: str) -> list[str]:
    return [item for item in _SEPARATOR.split(text) if any(map(str.isalnum, item))]
