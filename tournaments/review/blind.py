"""A sampled answer as a reviewer sees it, with nothing of its agent or its score.

The evidence is found anew by shared words. What a detector stored would give its verdict away,
since a judge quotes nothing for a statement that it finds unsupported.
"""

from dataclasses import dataclass

from matches.models import Task
from matches.text import FUNCTION_WORDS, sentence_spans, stems

MOST_QUOTES = 3
QUESTIONS = {
    "summary": "Is everything in the summary borne out by the passage?",
    "qa": "Is the answer right, and borne out by the passage?",
    "qa-hidden": "Is the answer right, going by the passage and the references?",
    "open": "Is the answer sound, and true to the facts of the case?",
}
"""What a reviewer is asked, for each kind of board."""


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    evidence: list[str]
    """The parts of the passage that share most with it, in the passage's order."""


def statements(answer: str, task: Task) -> list[Statement]:
    facts = [task.text[start:end] for start, end in sentence_spans(task.text)]
    words = [set(stems(fact)) for fact in facts]
    found = []
    for start, end in sentence_spans(answer):
        wanted, chosen = set(stems(answer[start:end])) - FUNCTION_WORDS, []
        while len(chosen) < MOST_QUOTES and any(gains := [len(wanted & w) for w in words]):
            chosen.append(gains.index(max(gains)))
            wanted -= words[chosen[-1]]
        found.append(Statement(answer[start:end], [facts[i] for i in sorted(chosen)]))
    return found
