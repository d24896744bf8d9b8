"""What an agent is asked. The rules here are those that `matches.checks` enforces."""

from matches.cases import Brief
from roster.strategies.seat import Task

_SUMMARY = """\
Passage:
{source}

Summarize the passage above in your own words, in one paragraph of at least 20 words that is \
shorter than the passage. Cover its main points and use only facts that it states. Do not copy \
its sentences. Reply with the summary only."""

_QA = """\
Passage:
{source}

Answer the question using only the passage above. Give one brief answer, not a list of guesses, \
and do not copy whole sentences.

Question: {question}"""

_QA_HIDDEN = """\
Answer the question from what you know. Give one brief answer, not a list of guesses.

Question: {question}"""

_OPEN = """\
Case:
{source}

Answer the question about the case above in your own words, in 20 to 600 words. Give your \
conclusion, your reasons and the main risks.

Question: {question}"""

_TEMPLATES = {"summary": _SUMMARY, "qa": _QA, "qa-hidden": _QA_HIDDEN, "open": _OPEN}


def prompt_for(brief: Brief) -> str:
    """The whole user message. The request comes last, or small models continue the passage."""
    return _TEMPLATES[brief.kind].format(source=brief.source, question=brief.question)


def task_for(brief: Brief) -> Task:
    """What an agent sees of it."""
    passage = "" if brief.kind == "qa-hidden" else brief.source
    return Task(brief.kind, prompt_for(brief), passage, brief.question)
