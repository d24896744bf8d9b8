"""A team's logistic models. The default weights are the priors of an untrained team."""

import math
from collections.abc import Mapping
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Coefficients = dict[str, Annotated[float, Field(ge=-1e3, le=1e3)]]


class FittedPart(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ArmRecord(FittedPart):
    """A member's drafts in one role at one level of difficulty, as successes and failures."""

    good: float = Field(default=0, ge=0)
    bad: float = Field(default=0, ge=0)


class TrainingReport(FittedPart):
    """How training went. Each task's prediction came from a model fitted without that task."""

    tasks: int = 0
    drafts: int = 0
    difficulty_error: float | None = None
    calibration_error: float | None = None
    mode_tasks: int = 0
    mode_accuracy: float | None = None
    mode_majority: float | None = None
    """The accuracy of always taking the mode that won more often."""


class Fitted(FittedPart):
    difficulty: Coefficients = {
        "bias": -0.8,
        "length": 0.6,
        "numbers": 0.4,
        "long words": 0.3,
        "sentence length": 0.3,
        "links": 0.3,
        "constraints": 0.3,
        "ambiguity": 0.3,
        "type strategic": 0.8,
    }
    quality: Coefficients = {
        "bias": 0.5,
        "grounded": 1.5,
        "new numbers": -1.5,
        "new names": -1.5,
        "copied": -1.0,
        "repeated": -2.0,
        "too short": -2.0,
        "too long": -2.0,
        "hedged": -1.0,
        "tier": 0.5,
        "difficulty": -0.5,
    }
    own_calibration: Coefficients = {"quality": 1.0, "hedged": -0.5}
    detector_calibration: Coefficients = {"quality": 1.0, "hedged": -0.5}
    competitive: Coefficients = {
        "bias": 1.2,
        "difficulty": -2.0,
        "type strategic": -1.0,
        "domain healthcare": -1.0,
    }
    records: dict[str, ArmRecord] = {}
    """The records' keys are made by `router.arm`."""
    report: TrainingReport = TrainingReport()


PRIORS = Fitted()


Features = Mapping[str, float]
BIAS = "bias"
_SUREST = 0.99


def chance(weights: Features, features: Features) -> float:
    terms = (weights.get(name, 0.0) * value for name, value in features.items())
    # fsum, so that the order of the features cannot tip a decision when a run is replayed.
    return (1 + math.tanh(math.fsum([weights.get(BIAS, 0.0), *terms]) / 2)) / 2


def log_odds(p: float) -> float:
    p = min(max(p, 1 - _SUREST), _SUREST)
    return math.log(p / (1 - p))
