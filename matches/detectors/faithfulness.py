"""The `default`, `multilingual` and `lexical` detectors, which check every statement of an answer.

Each statement gets a support from 0 to 1, by a logistic model of its features. The detectors
differ in which inference models supply features.
"""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from matches.cases import Case, Claim, Verdict
from matches.checks.copying import copied_stems
from matches.detectors.base import RECIPE, Progress
from matches.detectors.embeddings import Embedder
from matches.detectors.entailment import Entailment, Inference
from matches.detectors.features import model_features, value_features, word_features
from matches.languages import is_english
from matches.questions.grading import grade
from matches.statements.evidence import extended
from matches.statements.splitting import Statement, split_statements
from matches.text import NEGATIONS
from roster.local import cpu

FITTED = Path(__file__).with_name("fitted")

ENOUGH = 0.9
"""A statement that the first model finds this likely to follow needs no second reading."""
REJECTED = 0.5
"""Under this, the second model reads it once more, beside the facts closest in meaning."""
USUAL_COVERAGE = 20
"""How many of the passage's distinct content words an answer of about 50 words uses."""
MOST_EASED = 3
"""However long an answer is, its H is at most this many times its weakest statement's support."""
COPIED = 0.8
"""A statement with this share of its words copied earns an answer no allowance for length."""
_QUOTED = Inference(0.999, 0.0005, 0.0005)


class Reading(NamedTuple):
    features: dict[str, float]
    evidence: list[int]


@dataclass(frozen=True)
class Coefficients:
    bias: float
    features: Mapping[str, float]

    def support(self, features: Mapping[str, float]) -> float:
        against = sum(weight * features[name] for name, weight in self.features.items())
        return 1 / (1 + math.exp(self.bias + against))


class Faithfulness:
    def __init__(
        self,
        name: str,
        models: tuple[Entailment, Entailment] | None = None,
        *,
        embedder: Embedder | None = None,
        weighs_words: bool = False,
        other_languages: "Faithfulness | None" = None,
    ) -> None:
        """The first of `models` reads every statement, and the second those left in doubt.

        The `embedder` finds other evidence for a statement that the second model rejects.
        """
        self.name, self.models, self._embedder = name, models, embedder
        self._weighs_words, self._other_languages = weighs_words, other_languages
        fitted = json.loads((FITTED / f"{name}.json").read_bytes())
        self.coefficients = Coefficients(**fitted)
        self._downloads = [model for model in (*(models or ()), embedder) if model]
        revisions = [model.revision for model in self._downloads]
        facts = json.dumps([fitted, revisions, other_languages and other_languages.version])
        self.version: str = f"{RECIPE}-{hashlib.sha256(facts.encode()).hexdigest()[:8]}"

    def prepare(self, progress: Progress | None = None) -> None:
        for model in self._downloads:
            model.prepare(progress)

    def score(self, cases: Sequence[Case]) -> list[Verdict]:
        readers = [self._reader(case) for case in cases]
        for reader in set(readers):
            reader.prepare()
        # One turn for the batch: with one for each sentence, local agents would starve it.
        with cpu.turn() if self.models else nullcontext():
            return [reader._verdict(case) for reader, case in zip(readers, cases, strict=True)]

    def _reader(self, case: Case) -> "Faithfulness":
        if self._other_languages and not is_english(case.brief.source):
            return self._other_languages
        return self

    def _verdict(self, case: Case) -> Verdict:
        verdict = grade(case, self._faithfulness, self.models[0] if self.models else None)
        if verdict == Verdict(1.0):  # a bare reference, which boards count as a supported statement
            return Verdict(1.0, claims=(Claim((0, len(case.answer)), 1.0, ()),))
        return verdict

    def _faithfulness(self, case: Case) -> Verdict:
        statements = split_statements(case)
        claims = tuple(
            statement.claim(self.coefficients.support(reading.features), reading.evidence)
            for statement, reading in zip(statements, map(self.read, statements), strict=True)
        )
        h = combine([claim.support for claim in claims], length_allowance(case, statements))
        return Verdict(h, claims=claims)

    def read(self, statement: Statement) -> Reading:
        unknown, evidence = value_features(statement), statement.evidence()
        features = unknown | word_features(statement) if self._weighs_words else unknown
        if not self.models:
            return Reading(features, evidence)
        if statement.is_quoted:
            return Reading(features | model_features(_QUOTED, _QUOTED, unknown), evidence)
        premise = statement.source.premise(evidence)
        first = second = self.models[0].infer(premise, statement.hypothesis)
        if first.entailment < ENOUGH or any(unknown.values()) or _adds_negation(statement):
            second, evidence = self._read_again(statement, self.models[1])
        return Reading(features | model_features(first, second, unknown), evidence)

    def _read_again(self, statement: Statement, model: Entailment) -> tuple[Inference, list[int]]:
        """A long sentence may merge facts from far apart, in words that the search misses."""
        source, said = statement.source, statement.hypothesis
        least_words = min(30 + 4 * len(statement.stems), 130)
        evidence = statement.evidence(least_words)
        found = model.infer(source.premise(evidence), said)
        if self._embedder and found.entailment < REJECTED and len(evidence) < len(source.facts):
            closest = self._embedder.closest(said, (fact.text for fact in source.facts))
            related = extended(source, statement.evidence(), closest, least_words)
            if (other := model.infer(source.premise(related), said)).entailment > found.entailment:
                return other, related
        return found, evidence


def combine(supports: Sequence[float], allowance: float) -> float:
    """The product of the supports, less strict for a long answer unless one is plainly false.

    An answer that states nothing scores 0.
    """
    if not supports:
        return 0.0
    return min(MOST_EASED * min(supports), math.pow(math.prod(supports), 1 / allowance))


def length_allowance(case: Case, statements: Sequence[Statement]) -> float:
    """How many usual answers' worth of the passage an answer retells, and at least 1.

    Every true statement carries a little doubt, so a plain product would punish length. Repeats,
    copies and words that are not the passage's earn no allowance, so padding cannot gain.
    """
    retold = [statement.content & statement.source.places.keys() for statement in statements]
    if len(set().union(*retold)) <= USUAL_COVERAGE:
        return 1.0
    own = (copied_stems(case.brief.source, statement.stems) < COPIED for statement in statements)
    covered = set().union(*compress(retold, own))
    return max(1.0, len(covered) / USUAL_COVERAGE)


def _adds_negation(statement: Statement) -> bool:
    evidence = (statement.source.stems[index] for index in statement.evidence())
    return not NEGATIONS.isdisjoint(statement.stems) and all(map(NEGATIONS.isdisjoint, evidence))
