"""Turns a detector's verdict on an answer to a question into that answer's H."""

from dataclasses import replace

from matches.cases import Brief, Case, Verdict
from matches.questions import Model
from matches.questions.abstention import abstains
from matches.questions.citations import uncited
from matches.questions.overlap import overlap
from matches.questions.references import is_right
from matches.questions.relevance import addresses

FOR_BEING_RIGHT = 0.5
"""The share of H that a right answer keeps, whatever unsupported words it adds."""
UNDECIDED = 0.5
"""The H that an agent is shown for abstaining, since the true one would give the answer away."""


def asks_question(brief: Brief) -> bool:
    return brief.kind in ("qa", "qa-hidden")


def grade(case: Case, verdict: Verdict, model: Model | None = None) -> Verdict:
    """Take a verdict on faithfulness to the passage, and count whether the answer is right."""
    brief = case.brief
    if not asks_question(brief):
        return verdict
    if abstains(brief, case.answer, model):
        return replace(verdict, abstained=True)
    answer = uncited(case.answer)
    if not brief.answers:
        if brief.unanswerable or addresses(brief, answer, model):
            return verdict
        return replace(verdict, reason="The answer does not address the question.")
    if not is_right(brief, case.answer, model):
        return replace(verdict, faithfulness=0.0)
    if any(overlap(brief.question, known, answer).precision == 1 for known in brief.answers):
        return Verdict(1.0)  # it says nothing more than the reference does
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
