"""Rules that make an answer invalid, so that saying nothing or copying never pays."""

from matches.cases import Brief, Case
from matches.checks import evasion, questions, summaries
from matches.statements.splitting import split_statements
from matches.text import analyse_answer, analyse_source, word_count
from roster.protocols.failures import Failure

SHORTEST_SOURCE = 100
"""Words, for a summary: in less there is no room to be both short and in one's own words."""

LONGEST_ANSWER = 12_000
"""Characters. With the next limit, this bounds the work that one answer can cause."""
MOST_SENTENCES = 120


def unfit(brief: Brief) -> str:
    """Why the task cannot be judged; empty if it can."""
    if not brief.source or brief.source.isspace():
        return "The passage is empty."
    if brief.kind != "summary":
        return "" if brief.question.strip() else "There is no question."
    if word_count(brief.source[: 100 * SHORTEST_SOURCE]) < SHORTEST_SOURCE:
        return f"The passage has under {SHORTEST_SOURCE} words, too few to summarise."
    return ""


def fault(brief: Brief, answer: str) -> str:
    """Why the answer is invalid; empty if it is valid."""
    if len(answer) > LONGEST_ANSWER:
        return f"The answer is over {LONGEST_ANSWER:,} characters long."
    source, text = brief.source, analyse_answer(answer)
    if not text.stems:
        return Failure.BLANK.value
    if len(text.spans) > MOST_SENTENCES:
        return f"The answer has over {MOST_SENTENCES} sentences."
    if brief.kind in ("summary", "open") and evasion.refuses(source, text):
        return evasion.REFUSED
    if reason := evasion.fault(source, text):
        return reason
    if brief.kind == "summary":
        return summaries.fault(analyse_source(source), text, split_statements(Case(brief, answer)))
    return questions.fault(brief, text)
