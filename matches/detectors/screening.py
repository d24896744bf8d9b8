"""Spends the model's time on the statements that can move an answer's score the most."""

from collections.abc import Sequence

from matches.detectors.features import lexical_features
from matches.detectors.flan import Entailment
from matches.detectors.statements import Statement
from matches.detectors.weights import Weights

Features = tuple[float, ...]

LEAST_SHARE = 0.2
"""Of an answer's expected risk. So the model reads at most five statements of any answer."""

SURE = 3.5
"""The log-odds of a quoted sentence, and the most that any wording can draw from the model."""
UNRELATED = -2.0
"""The log-odds of a sentence that shares no content word with the source."""


def screened_features(
    statements: Sequence[Statement],
    model: Entailment | None,
    weights: Weights,
    least_share: float = LEAST_SHARE,
) -> list[Features]:
    """The model reads the riskiest statement, and any other with `least_share` of the risk."""
    if model is None:
        return list(map(lexical_features, statements))
    unread = {index for index, statement in enumerate(statements) if needs_model(statement)}
    features = [
        (*lexical_features(s), weights.usual_doubt if index in unread else doubt(s, model))
        for index, s in enumerate(statements)
    ]
    risks = list(map(weights.risk, features))
    ranked = sorted(unread, key=lambda index: (-risks[index], index))
    bar = least_share * sum(risks)
    for index in ranked[:1] + [other for other in ranked[1:] if risks[other] >= bar]:
        features[index] = (*features[index][:-1], doubt(statements[index], model))
    return features


def full_features(statement: Statement, model: Entailment | None) -> Features:
    lexical = lexical_features(statement)
    return (*lexical, doubt(statement, model)) if model else lexical


def needs_model(statement: Statement) -> bool:
    return bool(statement.evidence) and not statement.quoted


def doubt(statement: Statement, model: Entailment) -> float:
    if not needs_model(statement):
        return -(SURE if statement.evidence else UNRELATED) / 2
    return -min(SURE, model.log_odds(statement.premise, statement.hypothesis)) / 2
