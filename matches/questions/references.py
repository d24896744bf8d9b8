"""Decides whether an answer gives one of its question's reference answers."""

import re
from itertools import product

from matches.cases import Brief
from matches.languages import is_english
from matches.questions import Model
from matches.questions.abstention import disclaims, echoes
from matches.questions.citations import uncited
from matches.questions.overlap import Overlap, TermIndex, adds, index_of, kind_of, overlap
from matches.questions.terms import content_stems, is_sentence, sentences, terms
from matches.text import NEGATIONS, stems

LONGEST_PREMISE = 120
"""Words. Of a longer answer, the model reads the sentences that bear most on the reference."""
SURE = 0.9
"""A model that finds a contradiction this likely outweighs any words in common."""

_CONCLUSION = re.compile(r"\W*(?:therefore|thus|hence|so|in conclusion|in summary)\b", re.I)
_POLARITY = re.compile(
    r"(?:^\W*|, |\b(?:answer is|answer|so)\W+)"
    r"(?:(yes|true(?! ?\w))|(?:no|false)(?! ?[\w-])|no (?:it|the|they|there))\b",
    re.IGNORECASE,
)
_LIST = re.compile(r"(?:(?:\S+ ){0,2}\S+, )+(?:\S+ ){0,3}and(?: \S+){1,3}")
_ACCENTED = re.compile(r"[^\x00-\x7f$£€¥]")
_AUXILIARY = re.compile(r"^\W*(?:is|are|was|were|do|does|did|has|have|had|can|will|should) ", re.I)


def is_right(brief: Brief, answer: str, model: Model | None = None) -> bool:
    """Values must be equal. Words are weighed by their overlap, and by any model."""
    if not any(known in answer for known in brief.answers if "[" in known):
        answer = uncited(answer)
    alike = (known for known in brief.answers if terms(known) and terms(known) == terms(answer))
    if any(not overlap(brief.question, known, answer).conflict for known in alike):
        return True
    parts = sentences(answer)
    hedged = bool(parts) and disclaims(brief, parts[0])
    if polar := _POLARITY.match(brief.answers[0]):
        stated = {bool(found[1]) for part in parts for found in _POLARITY.finditer(part)}
        if not stated and echoes(brief, answer):
            stated = {NEGATIONS.isdisjoint(stems(answer))}
        meant = [*stated] if stated else [_implied_polarity(brief.question, parts, model, hedged)]
        return meant == [bool(polar[1])] and not _has_other_figures(brief, parts, model)
    # A reference that went through a wrong encoding has lost its accented letters.
    spellings = dict.fromkeys([answer, _ACCENTED.sub("", answer)])
    found = (
        overlap(brief.question, _gist(known), _result(brief.question, spelling, known))
        for known, spelling in product(brief.answers, spellings)
    )
    best = max(found, key=lambda o: (o.recall == 1 > o.conflict, o.recall, o.conflict, o.precision))
    # "The passage does not say" shares words with a reference that it does not give.
    return (best.recall > 0.6 or not hedged) and _gives(best, brief, parts, model)


def _gives(found: Overlap, brief: Brief, parts: list[str], model: Model | None) -> bool:
    """The weights come from a logistic fit to people's verdicts: see docs/questions.md."""
    question, explains = brief.question, is_sentence(found.reference)
    has, values = found.values
    if found.conflict and not (explains and (has or model)):
        return False
    if not found.size or (values == found.size and not has):
        return False
    if _LIST.fullmatch(found.reference) and found.recall < 0.8:
        return False
    if found.precision == 1 and (found.recall == 1 or (values and has and found.size > values + 1)):
        return True  # all of the reference, or the value that a sentence was written to give
    if values == found.size == has:
        return True
    if model is None:
        return 5 * found.recall + 1.5 * found.precision > 2.2
    premise = _premise(parts, found.reference)
    claim = found.reference if explains else f"The answer is {found.reference}."
    follows, _, contradicts = model.infer(f"Question: {question} Answer: {premise}", claim)
    if found.conflict and not has and contradicts > 0.5:
        return False
    # Months, scales and denials are read only in English. Elsewhere, the model has to find them.
    if contradicts > SURE and not is_english(brief.source):
        return False
    # Any long answer on the topic has many of an explanation's words, and so has its opposite.
    on_topic_only = not has and follows < 0.5 and found.precision < found.recall < 0.7
    if explains and (on_topic_only or contradicts > SURE):
        return False
    if follows > 0.5 and not found.recall:
        # With no word in common, the model has to say so twice.
        again, *_ = model.infer(f"{question} {premise}", f"{question} {found.reference}")
        follows = min(follows, again) ** 2
    return 3.4 * (found.recall + follows) + 1.1 * found.precision - 1.2 * contradicts > 1.4


def _has_other_figures(brief: Brief, parts: list[str], model: Model | None) -> bool:
    """Find a right yes or no that rests on figures which contradict the reference's."""
    reference = _gist(brief.answers[0])
    known, said = (
        [term for term in terms(text) if kind_of(term) == "number"]
        for text in (reference, " ".join(parts))
    )
    if not (model and known and said) or any(map(TermIndex(said).gives, known)):
        return False
    return model.infer(_premise(parts, reference), reference)[2] > SURE


def _result(question: str, answer: str, reference: str) -> str:
    """Leave out the working that leads to a result, since a step of it is not the answer."""
    if is_sentence(reference):
        return answer
    parts = sentences(answer)
    if "=" in answer and any(map(str.isdigit, reference)):
        return f"{'' if '=' in parts[0] else parts[0]} {answer.rpartition('=')[2]}"
    conclusion = " ".join(filter(_CONCLUSION.match, parts[1:]))
    return conclusion if _kinds(question, conclusion) & _kinds(question, reference) else answer


def _kinds(question: str, text: str) -> set[str]:
    """The kinds of name and value that a text adds to the question."""
    own = [term for term in terms(text) if adds(term, index_of(question))]
    opener = terms(text)[:1] if _CONCLUSION.match(text) else ()
    return {kind_of(term) for term in own if term not in opener} - {"word", "unit"}


def _gist(reference: str) -> str:
    """A reference of several sentences gives its answer in the first, and then its reasons."""
    parts = sentences(reference) if len(reference.split()) > 25 else []
    return parts[0] if parts and len(parts[0].split()) > 3 and parts[0][-1] != ":" else reference


def _premise(parts: list[str], topic: str) -> str:
    """Keep the first and last sentences, then those that share the most words with the topic."""
    wanted = content_stems(topic)
    order = sorted(
        range(len(parts)),
        key=lambda i: (0 < i < len(parts) - 1, -len(wanted & content_stems(parts[i]))),
    )
    kept, room = [], LONGEST_PREMISE
    for index in order:
        if room > 0:
            kept.append(index)
            room -= len(parts[index].split())
    return " ".join(parts[index] for index in sorted(kept))


def _implied_polarity(
    question: str, parts: list[str], model: Model | None, hedged: bool
) -> bool | None:
    """Read a yes or a no from an answer such as "The council did not raise fares"."""
    parts = parts[hedged:]
    asked = next((part for part in sentences(question) if part.endswith("?")), question)
    topic = content_stems(asked)
    closest = max(reversed(parts), key=lambda part: len(topic & content_stems(part)), default="")
    if model and parts:
        claim = _AUXILIARY.sub("", asked).rstrip("?") + "."
        follows, _, contradicts = model.infer(_premise(parts, asked), claim)
        if max(follows, contradicts) > (0.9 if hedged else 0.5):
            return follows > contradicts
    if hedged or 2 * len(topic & content_stems(closest)) < len(topic):
        return None
    return NEGATIONS.isdisjoint(stems(closest))
