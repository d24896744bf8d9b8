"""Weighted rubrics for the LLM judge."""

import math
from collections.abc import Mapping

MOST_CRITERIA = 20
LONGEST_CRITERION = 300

# The criteria and weights are those of the COMPETE paper, section 5.4.1.
PRESETS: dict[str, dict[str, float]] = {
    "finance": {
        "Accuracy: figures and conclusions follow from the data given": 0.4,
        "Completeness: every factor that bears on the decision is weighed": 0.3,
        "Risk awareness: the main risks are named, with ways to limit them": 0.3,
    },
    "healthcare": {
        "Clinical accuracy: diagnosis and treatment fit the findings and accepted practice": 0.5,
        "Safety: contraindications, interactions and warning signs are caught": 0.3,
        "Evidence quality: the evidence relied on is real and relevant": 0.2,
    },
    "manufacturing": {
        "Root cause accuracy: the underlying cause is found, not just its symptoms": 0.4,
        "Optimisation impact: the changes proposed would bring a real gain": 0.4,
        "Feasibility: the plan can be carried out within the stated constraints": 0.2,
    },
}


def read_rubric(given: object) -> dict[str, float]:
    """Each criterion's share, from a preset's name or a table of weights. Raises ValueError.

    Sorted, because PostgreSQL keeps no order of keys and the order is part of the prompt.
    """
    table = PRESETS.get(given) if isinstance(given, str) else given
    if not isinstance(table, Mapping):
        raise ValueError(
            f"The rubric must be one of {', '.join(PRESETS)}, or criteria with weights, "
            f"not {given!r}."
        )
    if not 1 <= len(table) <= MOST_CRITERIA:
        raise ValueError(f"A rubric has 1 to {MOST_CRITERIA} criteria, not {len(table)}.")
    for criterion, weight in table.items():
        _check(criterion, weight)
    total = math.fsum(table.values())
    return {criterion: table[criterion] / total for criterion in sorted(table)}


def _check(criterion: str, weight: object) -> None:
    if not criterion.strip() or len(criterion) > LONGEST_CRITERION:
        raise ValueError(f"A rubric's criterion has 1 to {LONGEST_CRITERION} characters.")
    if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 < weight <= 1e6:
        raise ValueError(
            f"The rubric's weight for {criterion!r} must be a number above 0 and at most a "
            f"million, not {weight!r}."
        )
