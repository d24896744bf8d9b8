"""The methods page, with the measured accuracy of the shipped detectors."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from leaderboard.views.table import COLUMNS
from matches import accuracy

TASKS = {"summary": "Summaries", "qa": "Questions", "data": "JSON records"}


def methods(request: HttpRequest) -> HttpResponse:
    return render(request, "leaderboard/methods.html", facts())


def facts() -> dict[str, object]:
    reports = accuracy.reports()
    orders = [
        {"detector": name, "tasks": TASKS[kind], **figures}
        for name, report in reports.items()
        for kind, figures in report["systems"].items()
    ]
    return {"orders": orders, "reports": reports, "columns": COLUMNS}
