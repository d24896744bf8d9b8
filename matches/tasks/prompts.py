"""The prompts that agents get. The rules in them are those that `matches.checks` enforces."""

from matches.cases import Brief
from matches.languages import is_english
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
and do not copy whole sentences. If the passage does not give the answer, say so.{citing}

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

_CITING = " You may cite its parts by number, as in [1]."
_TEMPLATES = {"summary": _SUMMARY, "qa": _QA, "qa-hidden": _QA_HIDDEN, "open": _OPEN}


def prompt_for(brief: Brief) -> str:
    """Write the user message. The request comes last, or small models continue the passage."""
    prompt = _TEMPLATES[brief.kind].format(
        source=_numbered(brief), question=brief.question, citing=_CITING if brief.chunks else ""
    )
    if brief.kind == "summary" and not is_english(brief.source):
        return f"{prompt} Write in the language of the passage."
    return prompt


def task_for(brief: Brief) -> Task:
    """Keep what an agent may see of a task."""
    passage = "" if brief.kind == "qa-hidden" else _numbered(brief)
    return Task(brief.kind, prompt_for(brief), passage, brief.question)


def _numbered(brief: Brief) -> str:
    chunks = (f"[{n}] {brief.source[start:end]}" for n, (start, end) in enumerate(brief.chunks, 1))
    return "\n\n".join(chunks) or brief.source
