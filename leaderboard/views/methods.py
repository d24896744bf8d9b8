"""The methods page, with the measured accuracy of the shipped detectors."""

import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from leaderboard.views.page import Context
from leaderboard.views.table import COLUMNS
from matches.detectors.weights import FOLDER

SUFFIX = ".validation.json"
FIGURES = {
    "auroc": "AUROC",
    "balanced_accuracy": "Balanced accuracy",
    "calibration_error": "Calibration error",
    "answer_correlation": "Correlation per answer",
    "system_correlation": "Correlation per system",
}


def methods(request: HttpRequest) -> HttpResponse:
    context = {"detectors": _validations(), "figure_names": FIGURES.values(), "columns": COLUMNS}
    return render(request, "leaderboard/methods.html", context)


def _validations() -> list[Context]:
    reports = []
    for path in sorted(FOLDER.glob(f"*{SUFFIX}")):
        report = json.loads(path.read_bytes())
        for found in report["sets"].values():
            found["figures"] = [found.get(name) for name in FIGURES]
        reports.append(report | {"name": path.name.removesuffix(SUFFIX)})
    return reports
