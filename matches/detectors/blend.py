"""The `lexical` and `default` detectors: the same blend, without and with a model's opinion."""

from collections.abc import Sequence
from contextlib import nullcontext

from matches.cases import Case, Verdict
from matches.detectors.base import Progress
from matches.detectors.features import NAMES
from matches.detectors.flan import Entailment
from matches.detectors.screening import LEAST_SHARE, screened_features
from matches.detectors.statements import split_statements
from matches.detectors.weights import load_weights
from matches.questions.grading import grade
from roster.local import cpu

RECIPE = 1
"""Raise this with any change to the checks, features or model that moves an H-Score."""


class Blend:
    def __init__(
        self, name: str, model: Entailment | None = None, least_share: float = LEAST_SHARE
    ) -> None:
        self.name = name
        self.model = model
        self.least_share = least_share
        self.weights = load_weights(name)
        self.version = f"{RECIPE}-{self.weights.digest}"

    def prepare(self, progress: Progress | None = None) -> None:
        if self.model:
            self.model.prepare(progress)

    def score(self, cases: Sequence[Case]) -> list[Verdict]:
        self.prepare()
        # One turn for the batch: with one for each sentence, local agents would starve it.
        with cpu.turn() if self.model else nullcontext():
            return [self._verdict(case) for case in cases]

    def _verdict(self, case: Case) -> Verdict:
        statements = split_statements(case)
        features = screened_features(statements, self.model, self.weights, self.least_share)
        risks = list(map(self.weights.risk, features))
        faithfulness = self.weights.faithfulness(risks)
        claims = (s.claim(self.weights.support(r)) for s, r in zip(statements, risks, strict=True))
        return grade(case, Verdict(faithfulness, claims=tuple(claims)))


def feature_names(model: Entailment | None) -> list[str]:
    return [*NAMES, "doubt"] if model else list(NAMES)
