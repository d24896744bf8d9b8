"""An answer to a question may be one word, but it must commit to something."""

from matches.cases import Brief
from matches.checks.copying import is_copy
from matches.checks.evasion import REFUSED, declines
from matches.checks.salad import is_salad
from matches.languages import is_english
from matches.questions.abstention import abstains
from matches.questions.guesses import lists_guesses
from matches.text import FRAMING, Text, analyse_answer, analyse_source, stems, word_count

MOST_WORDS = {"qa": 600, "qa-hidden": 150, "open": 600}
FEWEST_OPEN_WORDS = 20
SHORTEST_COPY = 12
"""Words. A shorter quotation is often just the answer."""
MOST_QUOTED = 2
"""Sentences."""
SHORTEST_SALAD = 30
"""Words. A shorter answer need not be a sentence."""


def fault(brief: Brief, answer: Text) -> str:
    if word_count(answer.raw) > MOST_WORDS[brief.kind]:
        return f"The answer has over {MOST_WORDS[brief.kind]} words."
    if brief.kind == "open" and len(answer.stems) < FEWEST_OPEN_WORDS:
        return f"The answer has under {FEWEST_OPEN_WORDS} words."
    if brief.kind != "open" and (_is_reference(brief, answer) or abstains(brief, answer.raw)):
        return ""  # whether that is right is for grading to say
    if declines(brief.source, answer):
        return REFUSED
    if _only_echoes(analyse_answer(brief.question), answer):
        return "The answer adds nothing to the question."
    if brief.kind != "qa-hidden" and _copies(brief, answer) and not _may_quote(brief, answer):
        return "The answer is copied from the passage."
    if brief.kind != "open" and lists_guesses(brief, answer.raw):
        return "The answer lists guesses."
    return "The answer is not written in sentences." if _is_heap(brief, answer) else ""


def _is_heap(brief: Brief, answer: Text) -> bool:
    """A heap of the passage's words would hold the reference. Without one, it gains nothing."""
    could_gain = brief.kind == "qa" and brief.answers and len(answer.stems) >= SHORTEST_SALAD
    if not could_gain or "=" in answer.raw:
        return False
    source = analyse_source(brief.source)
    borrowed = len(answer.content & source.content) > len(answer.content) / 2
    return borrowed and is_salad(source, answer) and is_english(answer.raw)


def _may_quote(brief: Brief, answer: Text) -> bool:
    """Picking out the right sentence answers a question, unless a reference asks for less."""
    if brief.answers:
        return any(2 * len(stems(reference)) > len(answer.stems) for reference in brief.answers)
    source = analyse_source(brief.source)
    is_excerpt = len(answer.spans) <= MOST_QUOTED and 2 * len(answer.stems) < len(source.stems)
    return brief.kind == "qa" and is_excerpt


def _is_reference(brief: Brief, answer: Text) -> bool:
    return any(stems(reference) == answer.stems for reference in brief.answers)


def _only_echoes(question: Text, answer: Text) -> bool:
    """A few of the question's words can answer it: "Which came first, X or Y?"."""
    if answer.vocabulary - FRAMING - question.vocabulary:
        return False
    return len(answer.content & question.content) > 0.75 * len(question.content)


def _copies(brief: Brief, answer: Text) -> bool:
    """Whole sentences hold the answer somewhere, without saying which part it is."""
    if len(answer.stems) < SHORTEST_COPY:
        return False
    source = analyse_source(brief.source)
    whole = sum(
        len(sentence)
        for sentence, own in zip(answer.sentences, answer.sentence_sets, strict=True)
        if any(len(own ^ other) <= 0.1 * len(own) for other in source.sentence_sets)
    )
    return whole > 0.8 * len(answer.stems) or (
        len(answer.stems) > 0.8 * len(source.stems) and is_copy(source, answer.stems)
    )
