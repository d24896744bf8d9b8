"""The `lexical` and `default` detectors: the same blend, without and with a model's opinion."""

from collections.abc import Sequence

from matches.cases import Case, Claim, Verdict
from matches.detectors.base import Progress
from matches.detectors.entailment import Entailment
from matches.detectors.features import lexical_features
from matches.detectors.reference import agreement
from matches.detectors.statements import Statement, split_statements
from matches.detectors.weights import Weights, load_weights

RECIPE = 1
"""Raise this with any change to the checks, features or model that moves an H-Score."""

SURE = 4.0
"""The model's log-odds are held within this, which is also what a quoted sentence gets."""


class Blend:
    def __init__(self, name: str, model: Entailment | None = None) -> None:
        self.name = name
        self.model = model
        self.weights = load_weights(name)
        self.version = f"{RECIPE}-{self.weights.digest}"

    def prepare(self, progress: Progress | None = None) -> None:
        if self.model:
            self.model.prepare(progress)

    def score(self, cases: Sequence[Case]) -> list[Verdict]:
        return [self._verdict(case) for case in cases]

    def _verdict(self, case: Case) -> Verdict:
        statements = split_statements(case)
        risks = [self.weights.risk(features(s, self.model)) for s in statements]
        faithfulness = self.weights.faithfulness(sum(risks)) if risks else 0.0
        if case.brief.answers and case.brief.kind != "summary":
            faithfulness *= agreement(case.brief, case.answer)
        claims = (_claim(s, risk, self.weights) for s, risk in zip(statements, risks, strict=True))
        return Verdict(faithfulness, claims=tuple(claims))


def features(statement: Statement, model: Entailment | None) -> list[float]:
    lexical = lexical_features(statement)
    return [*lexical, _entailment(statement, model)] if model else lexical


def _entailment(statement: Statement, model: Entailment) -> float:
    if not statement.evidence:
        return -SURE
    if statement.quoted:
        return SURE
    return max(-SURE, min(SURE, model.log_odds(statement.premise, statement.hypothesis)))


def _claim(statement: Statement, risk: float, weights: Weights) -> Claim:
    evidence = tuple(statement.source.spans[index] for index in sorted(statement.evidence))
    return Claim(statement.answer.spans[statement.index], weights.faithfulness(risk), evidence)
