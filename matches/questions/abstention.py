"""Recognises an answer which says that its question cannot be answered.

The test never looks at whether the question has an answer, so no wording can count as an
abstention where that is right and as an answer elsewhere.
"""

import re
from functools import lru_cache

from matches.cases import Brief
from matches.questions import Model
from matches.questions.citations import uncited
from matches.questions.terms import content_stems, sentences
from matches.text import FRAMING, FUNCTION_WORDS, NEGATIONS, analyse_source, plain, stems

MOST_EXPLANATION = 60
"""Words. A reply that says more than this beside its disclaimer has gone on to answer."""

_PASSAGE = r"(?:passage|text|article|context|document|excerpt|source|chunk)s?"
_TEXT = rf"(?:{_PASSAGE}|information|data)"
_TURN = re.compile(r"\b(?:but|though|although|however)\b|;", re.IGNORECASE)
_TOLD = (
    r"(?:say|said|state|mention|specif|provid|give|contain|includ|answer|indicat|address|discuss"
    r"|determin|identif|describ|explain|offer|cover|name|list|tell|told|found|find|known?|availab)"
)
_NOT = r"(?:\bnot|n't|\bcannot|\bnever|\b(?:unable|impossible) to)(?: (?:be|\w+ly|\w*ble to))*"
_DISCLAIMER = re.compile(
    rf"\b{_TEXT}(?! (?:the|it|says|states)\b)(?: \w+){{0,4}} ?{_NOT} {_TOLD}"
    rf"|{_NOT} {_TOLD}\w*(?: \w+){{0,12}} (?:in|from|by|on|with)(?: \w+){{0,3}} {_TEXT}\b"
    rf"|\bi(?: \w+|'m){{0,2}} ?{_NOT} (?:{_TOLD}|sure|have (?:access to )?(?:enough|any|that|this))"
    rf"|^\W*(?:(?:it|this|that|the answer|the question)(?: is|'s)? ?)?(?:ca)?{_NOT} {_TOLD}\w*\W*$"
    r"|\b(?:no|not enough|insufficient)(?: \w+)? (?:information|mention|answer)\b"
    rf"|^\W*(?:not in (?:the|this) {_PASSAGE}|it(?: is|'s) (?:unclear|not clear))\b"
    r"|^\W*(?:n/a|unknown|unanswerable|not sure|idk|(?:i have )?no idea|unable to answer.*)\W*$"
)
_NOT_TOLD = re.compile(rf"{_NOT} {_TOLD}\w*")
_CLAUSE_END = re.compile(rf"{_TURN.pattern}|, |\(", re.IGNORECASE)
_REMARK = re.compile(
    rf"\b(?:{_TEXT}|can|could|may|please|not|no)\b|n't|^\W*(?:it|they) (?:\w+ )?{_TOLD}"
)
"""A clause about the passage, or advice to the reader, asserts no answer."""
_NAME_OR_NUMBER = re.compile(r"(?<= )[A-Z][a-z]+ [A-Z][a-z]+|\d+(?:[.,]\d+)*")
_ASKING = re.compile(r"\b(?:wh(?:o|en|ere|y|at|ich)|how)\b")
_GUESS = re.compile(
    r"\b(?:probably|likely|perhaps|maybe|presumably|my guess|i (?:think|believe))\b"
    r"|\b(?:but|however)\b[^.]{0,40}\b(?:implie[sd]|suggests?|infer|calculat|works out)"
)
_APOLOGY = re.compile(r"\W*(?:i'm |i am )?(?:sorry|i apologi[sz]e|hello|hi)\b[^.]{0,30}\W*$")
_ABOUT_TELLING = (
    FRAMING
    | NEGATIONS
    | frozenset(
        stems(
            "context document excerpt source chunk say specify contain indicate explicit specific"
        )
    )
)
_NONE = frozenset({"none", "no", "nobody", "nothing", "0"})


@lru_cache(maxsize=256)
def abstains(brief: Brief, answer: str, model: Model | None = None) -> bool:
    """With no model, only the usual English wordings count. The checks and grading both ask."""
    answer = uncited(answer)
    if any(stems(known) == stems(answer) or disclaims(brief, known) for known in brief.answers):
        return False  # the right answer may itself be "unknown"
    parts = [s for s in sentences(answer) if not _APOLOGY.match(s.lower())] or [answer]
    if stems(answer) == ["none"]:
        return _NONE.isdisjoint(analyse_source(brief.source).vocabulary)
    if _GUESS.search(answer.lower()) or not _reads_as_abstention(brief, answer, parts, model):
        return False
    return not (echoes(brief, answer) or _asserts_answer(brief, parts))


def _reads_as_abstention(brief: Brief, answer: str, parts: list[str], model: Model | None) -> bool:
    """Look for a disclaimer that opens or ends the reply."""
    if len(parts) == 1 and _ends_by_disclaiming(brief, answer):
        return True
    if _answers_anyway(brief, answer):
        return False
    first, last = parts[0], parts[-1]
    # "I have no current data, but it was 1911" answers. "The passage has no date, but..." does not.
    goes_on = _TURN.search(answer, 15) and not re.search(_PASSAGE, answer.lower())
    if not goes_on and _words(parts[1:]) <= MOST_EXPLANATION and disclaims(brief, first, model):
        return True
    # An explanation may come first. But "It was 1911. The month is not given." is an answer.
    explained = len(parts) > 1 and _words(parts[:-1]) <= MOST_EXPLANATION
    return explained and _is_about_question(brief, last) and disclaims(brief, last, model)


def disclaims(brief: Brief, sentence: str, model: Model | None = None) -> bool:
    """Say whether a sentence is about a lack of information, and is no fact of the passage."""
    lowered = plain(sentence).lower()
    if found := _DISCLAIMER.search(lowered):
        # "It opened in 1911, but the passage does not give the month" has answered by then.
        before, *turn = _TURN.split(lowered[: found.start()])
        answered = turn and _own_words(brief, before) and not re.search(_TEXT + "|sorry", before)
        return not answered and not _reports(brief, sentence, found[0].strip(" ."))
    if model is None or set(stems(sentence)) <= _NONE | NEGATIONS | {"yes"}:
        return False
    own, source = _own_words(brief, sentence), analyse_source(brief.source)
    # A long passage has most common words somewhere, even those of a remark about it.
    parts = source.sentence_sets if re.search(_PASSAGE, lowered) else [source.vocabulary]
    if any(2 * len(own & part) > len(own) for part in parts):
        return False
    if any(_own_words(brief, found) for found in _NAME_OR_NUMBER.findall(sentence)):
        return False
    # Asked the other way round, the model finds that almost any sentence "does not say".
    *_, given = model.infer(sentence, "The text gives the answer.")
    if given < 0.02 or given > 0.95:
        return given > 0.95
    *_, known = model.infer(sentence, "The answer is known.")
    return given + known > 1.02


def _answers_anyway(brief: Brief, answer: str) -> bool:
    """Find "No, it gives no information", and "It does not give X, but [all that was asked]"."""
    if re.match(r"\W*(?:yes|no),", answer, re.I):
        return not re.search(_PASSAGE, answer.lower())
    before, *rest = _TURN.split(answer, maxsplit=1)
    asked = content_stems(re.sub(r"\bhow \w+", "", brief.question, flags=re.I))
    if not (rest and asked and _own_words(brief, before)) or asked & content_stems(before):
        return False
    return asked <= content_stems(rest[0]) and not disclaims(brief, rest[0])


def echoes(brief: Brief, answer: str) -> bool:
    """Find "It is not covered", which answers "Is rust covered?" in its own words."""
    if re.search(rf"{_ASKING.pattern}|\b(?:i|{_TEXT})\b", f"{brief.question} {answer}".lower()):
        return False
    said = set(stems(answer)) - FUNCTION_WORDS - NEGATIONS
    return bool(said) and said <= set(stems(brief.question))


def _asserts_answer(brief: Brief, parts: list[str]) -> bool:
    """Find a name or number that is given as the answer, on either side of a disclaimer."""
    source = analyse_source(brief.source).vocabulary
    asked = content_stems(brief.question)
    clauses = [clause.strip() for part in parts for clause in _CLAUSE_END.split(part)]
    for index, clause in enumerate(clauses):
        named = _own_words(brief, " ".join(_NAME_OR_NUMBER.findall(f" {clause}")))
        if not named or _REMARK.search(plain(clause).lower()):
            continue
        if not index and _words([clause]) <= 3 and clause in brief.source:
            return True  # "Ada Lind (the text names no other painter)"
        # An explanation keeps to the passage, but "it was painted by Ada Lind" goes beyond it.
        topic = asked & content_stems(clause)
        if index and topic and not topic | named <= source:
            return True
    return False


def _ends_by_disclaiming(brief: Brief, sentence: str) -> bool:
    """Find "The passage names the builder, but does not say who painted it"."""
    *before, last = _CLAUSE_END.split(plain(sentence).lower())
    opening, (untold, found) = " ".join(before), _NOT_TOLD.subn(" ", last)
    asks_the_same = all(word in brief.question.lower() for word in _ASKING.findall(untold))
    if not (found and asks_the_same and re.search(_PASSAGE, opening)):
        return False
    asked = content_stems(brief.question)
    elsewhere = max(len(asked & content_stems(opening)), len(_own_words(brief, untold)))
    return len(asked & content_stems(untold)) > elsewhere


def _reports(brief: Brief, sentence: str, phrase: str) -> bool:
    """Say whether the passage itself has the disclaiming phrase, and on the same subject."""
    if phrase not in plain(brief.source).lower():
        return False
    subject = content_stems(f"{brief.question} {sentence}") - set(stems(phrase))
    holding = (part for part in sentences(brief.source) if phrase in plain(part).lower())
    return any(subject & content_stems(part) for part in holding)


def _words(parts: list[str]) -> int:
    return sum(len(part.split()) for part in parts)


def _own_words(brief: Brief, sentence: str) -> set[str]:
    return set(stems(sentence)) - _ABOUT_TELLING - set(stems(brief.question))


def _is_about_question(brief: Brief, sentence: str) -> bool:
    asked, said = content_stems(brief.question), set(stems(sentence))
    return bool(said & set(stems("answer question"))) or 2 * len(asked & said) > len(asked) > 0
