"""What people made of a board's scores: its two tabs, and the page of one answer."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from leaderboard.access import answer_or_404, is_admin, why_withheld
from leaderboard.analysis.agreement import FEWEST_FOR_AUROC, agreement
from leaderboard.analysis.rulings import logged, rulings_of
from leaderboard.replay.answers import side_by_side
from leaderboard.standings.table import Standings
from leaderboard.views.page import Context, PageContext
from matches.models import Answer, Dispute
from tournaments.review import blind, disputes
from tournaments.web.forms.review import DisputeForm, RulingForm
from tournaments.web.views.access import admins_only, signed_in, user_of
from tournaments.web.views.manage.common import refusals_on

RULINGS_PER_PAGE = 50


def agreed(ctx: PageContext, table: Standings) -> Context:
    return {
        "review": agreement(ctx.board),
        "question": blind.QUESTIONS[ctx.board.kind],
        "fewest": FEWEST_FOR_AUROC,
    }


def corrected(ctx: PageContext, table: Standings) -> Context:
    page = ctx.page(rulings_of(ctx.board), RULINGS_PER_PAGE)
    return {
        "page": page,
        "rulings": [logged(each) for each in page],
        "corrected": [row for row in table.rows if row.corrections],
    }


def answer(request: HttpRequest, answer_id: int) -> HttpResponse:
    return _page(request, answer_or_404(request, answer_id))


@signed_in
@require_POST
def dispute(request: HttpRequest, answer_id: int) -> HttpResponse:
    found, form = answer_or_404(request, answer_id, own=user_of(request)), DisputeForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            disputes.raise_dispute(found, user_of(request), form.cleaned_data["grounds"])
            messages.success(request, "The score is disputed. It stands until an admin rules.")
            return redirect("answer", answer_id)
    return _page(request, found, dispute_form=form, form=form)


@admins_only
@require_POST
def rule(request: HttpRequest, answer_id: int) -> HttpResponse:
    found, form = answer_or_404(request, answer_id), RulingForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            ruling = disputes.rule(found, user_of(request), **form.cleaned_data)
            messages.success(request, f"{ruling.summary}.")
            return redirect("answer", answer_id)
    return _page(request, found, ruling_form=form, form=form)


def _page(request: HttpRequest, found: Answer, **forms: object) -> HttpResponse:
    run, admin = found.run, is_admin(request)
    board, owns = run.round.board, request.user == run.agent.owner
    rulings = rulings_of(board).filter(dispute__answer=found)
    context = {
        "board": board,
        "round": run.round,
        "answer": found,
        "owns": owns,
        "withheld": why_withheld(run.round),
        "obstacle": disputes.obstacle(found),
        "dispute": Dispute.objects.filter(answer=found).first(),
        "rulings": [logged(each, admin=admin) for each in rulings],
        "left": owns and disputes.disputes_left(board, user_of(request)),
        "dispute_form": DisputeForm(),
        "ruling_form": RulingForm(),
    }
    if not why_withheld(run.round, admin=admin):
        place = run.round.task_ids.index(found.task_id), found.task_id
        context["item"] = side_by_side([run], [place])[0]
    return render(request, "leaderboard/answer.html", context | forms)
