"""How well each shipped detector orders systems, as `benchmarks.detector_accuracy` measured it."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent / "detectors" / "measured"


@dataclass(frozen=True, slots=True)
class Accuracy:
    spearman: float
    """Between the systems' mean H and the share of their answers that a strong judge accepts."""
    systems: int
    documents: int
    error: float
    """The gap in mean H between two systems below which their order cannot be trusted."""


@cache
def reports() -> dict[str, dict[str, Any]]:
    """All the measured figures, by the name of the detector."""
    return {path.stem: json.loads(path.read_bytes()) for path in sorted(FOLDER.glob("*.json"))}


def measured(name: str, version: str, kind: str) -> Accuracy | None:
    """The accuracy on that kind of task, or None if this version was not measured on it."""
    report = reports().get(name)
    if not report or report["version"] != version or kind not in report["systems"]:
        return None
    found = report["systems"][kind]
    return Accuracy(found["spearman"], found["systems"], found["documents"], found["error"])
