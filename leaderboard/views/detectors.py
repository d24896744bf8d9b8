"""A board's detector versions: the tab that compares them, and the admin's page that adds one."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from leaderboard.analysis.detectors import has_second_opinion, held_versions, leaders, moves
from leaderboard.standings.table import Standings, standings
from leaderboard.views.page import Context, PageContext
from matches.detector_versions import DetectorSpec
from matches.models import Board, Run
from roster.errors import Refused
from tournaments.models import Spend, Tournament
from tournaments.queue import monitoring
from tournaments.scheduling import controls, rescoring
from tournaments.scheduling.estimates import to_rescore
from tournaments.scheduling.progress import progress_of
from tournaments.web.forms.detectors import RescoreForm
from tournaments.web.forms.schedule import BudgetForm
from tournaments.web.views.access import admins_only, user_of
from tournaments.web.views.manage.boards import LISTED
from tournaments.web.views.manage.common import refusals_on, reported, show, valid

MOVES_PER_PAGE = 50


def compared(ctx: PageContext, table: Standings) -> Context:
    """Set the ranking by the board's own version beside that by another."""
    board = Board.objects.select_related("ranked_by__judge").get(id=ctx.board.id)
    versions = [each for each in held_versions(board) if each.runs]
    others = {str(each.id): each for each in versions if each.id != board.ranked_by_id}
    shown = str(ctx.board.ranked_by_id)
    default = shown if shown in others else next(iter(others), "")
    context: Context = {"versions": versions, "own": board.version}
    if other := others.get(ctx.choice("against", others, default)):
        tables = (standings(each, table.query).rows for each in (board, board.scored_by(other)))
        found = moves(*tables)
        context |= {"other": other, "page": ctx.page(found, MOVES_PER_PAGE)}
        context |= {"moved": sum(bool(move.gained) for move in found)}
    return context


@admins_only
def manage(request: HttpRequest, slug: str) -> HttpResponse:
    board = get_object_or_404(LISTED, slug=slug, imported=False)
    form, context = RescoreForm(request.POST or None), dict[str, object]()
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            work = _start(request, board, form)
            if "estimate" not in request.POST:
                messages.success(request, f"{work} has begun. No agent is called.")
                return redirect(work)
            context = _estimate(work)
            transaction.set_rollback(True)
    under_way = [_under_way(each) for each in rescoring.live(board).order_by("id")]
    if "live" in request.GET:
        if request.GET["live"] != str(len(under_way)):
            return HttpResponseClientRefresh()
        return show(request, "parts/rescorings", board=board, under_way=under_way)
    runs = Run.objects.filter(round__board=board, rated=True, state=Run.State.DONE).count()
    versions = held_versions(board)
    return show(
        request,
        "detectors",
        200,
        board=board,
        form=form,
        under_way=under_way,
        versions=versions,
        runs=runs,
        compared=has_second_opinion(board),
        **context,
    )


@admins_only
@require_POST
def act(request: HttpRequest, slug: str, version_id: int) -> HttpResponse:
    """Stop a version's rescoring, give it a new budget, score the rest, or rank by it."""
    board, admin = get_object_or_404(LISTED, slug=slug), user_of(request)
    version = get_object_or_404(board.versions, id=version_id)
    work = rescoring.live(board).filter(scored_by=version).first()
    if "stop" in request.POST:
        with reported(request, "Stopped. The scores so far are kept."):
            if not work:
                raise Refused("That scoring has already ended.")
            controls.cancel(work, admin)
        return redirect("manage-detectors", slug)
    with reported(request, "The answers are being scored. No agent is called."):
        budget = valid(BudgetForm(request.POST))["budget"]
        if work and "resume" in request.POST:
            controls.require_budget_left(work, budget)
            controls.restart(work, rescoring.TIME_ALLOWED, budget)
        else:
            adopt = "adopt" in request.POST
            rescoring.start(
                board, DetectorSpec.of(version), adopt=adopt, budget=budget, actor=admin
            )
    return redirect("manage-detectors", slug)


def _start(request: HttpRequest, board: Board, form: RescoreForm) -> Tournament:
    data, admin = form.cleaned_data, user_of(request)
    chosen = leaders(board, data["leaders"]) if data["leaders"] else None
    terms = {"adopt": data["adopt"], "budget": data["budget"], "actor": admin}
    return rescoring.start(board, form.spec(admin), agent_ids=chosen, **terms)


def _estimate(work: Tournament) -> dict[str, object]:
    now = progress_of(work)
    answers, judge = now.total - now.answered, to_rescore(work)
    short = judge and judge.usd and work.budget and judge.usd > work.budget
    return {"estimated": True, "answers": answers, "judge": judge, "over_budget": short}


def _under_way(work: Tournament) -> Context:
    spend = monitoring.total_spend(Spend.objects.filter(job__tournament=work))
    return {"work": work, "job": work.jobs.get(), "now": progress_of(work), "spend": spend}
