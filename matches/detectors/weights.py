"""The fitted numbers of a blend, and how they turn features into a score."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from pathlib import Path

FOLDER = Path(__file__).with_name("fitted")


@dataclass(frozen=True)
class Weights:
    """Each statement has a risk, and risks add up, so no added sentence can raise a score.

    risk = softplus(bias + Σ weight · feature)
    faithfulness = sigmoid(offset − slope · log Σ risk)
    """

    features: dict[str, float]
    bias: float
    offset: float
    slope: float
    typical: float
    """The mean score of the answers that it was calibrated on."""
    usual_doubt: float = 0.0
    """The model's mean doubt, which stands in where it is not asked."""

    def risk(self, values: Sequence[float]) -> float:
        z: float = self.bias + sum(map(mul, self.features.values(), values))
        return max(z, 0.0) + math.log1p(math.exp(-abs(z)))

    def faithfulness(self, risks: Sequence[float]) -> float:
        """An answer that states nothing scores 0."""
        return 1 / (1 + self._odds_against(sum(risks))) if risks else 0.0

    def support(self, risk: float) -> float:
        """Under 0.5 if this statement alone would bring an answer below the typical score."""
        return 1 / (1 + self._odds_against(risk) * self.typical / (1 - self.typical))

    def _odds_against(self, risk: float) -> float:
        return math.exp(-self.offset) * math.pow(risk, self.slope)

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(vars(self)).encode()).hexdigest()[:8]


def load_weights(name: str) -> Weights:
    return Weights(**json.loads((FOLDER / f"{name}.json").read_bytes()))
