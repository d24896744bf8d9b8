"""Grades answers to questions. `grading` has the rules, and calls the other modules."""

from collections.abc import Callable, Hashable
from typing import Protocol


class Model(Hashable, Protocol):
    """A natural language inference model, such as those in `matches.detectors.entailment`."""

    @property
    def infer(self) -> Callable[[str, str], tuple[float, float, float]]:
        """Take a premise and a hypothesis, and give P(entailed), P(neutral), P(contradicted)."""
