"""Turns a detector's verdict on an answer to a question into that answer's H."""

from collections.abc import Callable
from dataclasses import replace

from matches.cases import Brief, Case, Verdict
from matches.questions import Model
from matches.questions.abstention import abstains
from matches.questions.citations import uncited
from matches.questions.overlap import overlap
from matches.questions.references import is_right
from matches.questions.relevance import addresses
from matches.questions.terms import terms

FOR_BEING_RIGHT = 0.5
"""The share of H that a right answer keeps, whatever unsupported words it adds."""
UNDECIDED = 0.5
"""The H that an agent is shown for abstaining, since the true one would give the answer away."""


def asks_question(brief: Brief) -> bool:
    return brief.kind in ("qa", "qa-hidden")


def grade(
    case: Case, faithfulness: Callable[[Case], Verdict], model: Model | None = None
) -> Verdict:
    """Count whether the answer is right, and ask for its faithfulness only if that matters."""
    brief = case.brief
    if not asks_question(brief):
        return faithfulness(case)
    answer = uncited(case.answer)
    if answer.strip() in brief.answers and terms(answer):
        return Verdict(1.0)
    if abstains(brief, case.answer, model):
        return replace(faithfulness(case), abstained=True)
    if not brief.answers:
        if brief.unanswerable or addresses(brief, answer, model):
            return faithfulness(case)
        return replace(faithfulness(case), reason="The answer does not address the question.")
    if not is_right(brief, case.answer, model):
        return replace(faithfulness(case), faithfulness=0.0)
    if any(overlap(brief.question, known, answer).precision == 1 for known in brief.answers):
        return Verdict(1.0)  # it says nothing more than the reference does
    verdict = faithfulness(case)
    return replace(verdict, faithfulness=1 - (1 - FOR_BEING_RIGHT) * (1 - verdict.faithfulness))


def apply_abstention_rule(case: Case, verdict: Verdict) -> Verdict:
    """Abstaining is right where the passage has no answer, and is a non-answer anywhere else.

    This follows every detector. Those that have a model have already marked more wordings.
    """
    brief = case.brief
    if not asks_question(brief):
        return verdict
    verdict = replace(verdict, unanswerable=brief.unanswerable)
    if not (verdict.abstained or abstains(brief, case.answer)):
        return replace(verdict, faithfulness=0.0) if brief.unanswerable else verdict
    verdict = replace(verdict, reason="", claims=(), abstained=True)
    if brief.unanswerable is False or brief.kind == "qa-hidden":
        reason = "The answer says that it cannot answer, but the question has an answer."
        return replace(verdict, reason=reason)
    return replace(verdict, faithfulness=1.0 if brief.unanswerable else UNDECIDED)
