"""A sampled answer as a reviewer sees it, with nothing of its agent or its score.

The evidence is found anew by shared words. What a detector stored would give its verdict away,
since a judge quotes nothing for a statement that it finds unsupported.
"""

from dataclasses import dataclass

from matches.models import Task
from matches.statements.evidence import find_evidence
from matches.statements.sources import read_source
from matches.text import sentence_spans, stems

MOST_QUOTES = 4
QUESTIONS = {
    "summary": "Is everything in the summary borne out by the passage?",
    "qa": "Is the answer right, and borne out by the passage?",
    "qa-hidden": "Is the answer right, going by the passage and the references?",
    "open": "Is the answer sound, and true to the facts of the case?",
}
"""What a reviewer is asked, for each kind of board."""


@dataclass(frozen=True, slots=True)
class BlindStatement:
    text: str
    evidence: list[str]
    """The parts of the passage that share most with it, in the passage's order."""


def statements(answer: str, task: Task) -> list[BlindStatement]:
    source, found = read_source(task.text), []
    for start, end in sentence_spans(answer):
        nearest = find_evidence(source, stems(answer[start:end]))[:MOST_QUOTES]
        found.append(
            BlindStatement(answer[start:end], [source.facts[i].text for i in sorted(nearest)])
        )
    return found
