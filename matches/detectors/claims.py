"""A checked statement, in the form that is stored and shown."""

from matches.cases import Claim
from matches.detectors.statements import Statement


def claim_of(statement: Statement, support: float) -> Claim:
    evidence = tuple(statement.source.spans[index] for index in sorted(statement.evidence))
    return Claim(statement.answer.spans[statement.index], support, evidence)
