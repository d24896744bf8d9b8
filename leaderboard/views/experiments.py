"""The list of experiments, and each one's results: aggregates, never a task or an answer."""

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from leaderboard.charts.sweep import win_shares
from leaderboard.experiments.report import TABLES, report_of
from leaderboard.export.formats import download
from tournaments.models import Experiment

EXPERIMENTS_PER_PAGE = 20


def index(request: HttpRequest) -> HttpResponse:
    listed = _visible(request).order_by("-updated", "-id")
    page = Paginator(listed, EXPERIMENTS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "leaderboard/experiments.html", {"page": page})


def experiment(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(_visible(request), slug=slug)
    report = report_of(found)
    chosen = Paginator(report.settings, 1).get_page(request.GET.get("setting"))
    sections = [
        {"findings": findings, "chart": f"wins-{number}", "figure": win_shares(findings.scored)}
        for number, findings in enumerate(chosen[0])
    ]
    context = {
        "experiment": found,
        "design": report.design,
        "overview": [by_detector[0].scored for by_detector in report.settings],
        "chosen": chosen.number,
        "sections": sections,
        "tables": list(TABLES),
    }
    return render(request, "leaderboard/experiment.html", context)


def table(request: HttpRequest, slug: str, name: str, format: str) -> HttpResponseBase:
    found = get_object_or_404(_visible(request), slug=slug)
    if name not in TABLES:
        raise Http404
    report = report_of(found)
    return download(f"{slug}-{name}", format, report.columns(name), report.rows(name))


def _visible(request: HttpRequest) -> QuerySet[Experiment]:
    experiments = Experiment.objects.select_related("task_set")
    return experiments if request.user.is_staff else experiments.filter(private=False)
