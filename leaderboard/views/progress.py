"""How far a live tournament has come, in a panel that keeps itself up to date."""

from functools import partial

from django.core.paginator import Page, Paginator
from django.db.models import Case, Count, QuerySet, Sum, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.functional import SimpleLazyObject
from django_htmx.http import HttpResponseClientRefresh, trigger_client_event

from leaderboard.access import board_or_404, tournaments_for
from leaderboard.views.page import Context
from matches.models import Board, Purpose, Run
from tournaments.models import Job, Spend, Tournament
from tournaments.queue import monitoring
from tournaments.scheduling.progress import seconds_left
from tournaments.web.views.manage.common import page_of

PUBLIC = Tournament.objects.filter(purpose=Purpose.RATED)
# On a board's page the panel names this many entrants, those in trouble first.
BRIEF = 6
# A panel with more entrants than this goes below the crosstable, and refreshes less often.
LONG = 12
_URGENCY = [
    Job.State.STALLED,
    Job.State.RUNNING,
    Job.State.WAITING,
    Job.State.RESTING,
    Job.State.DONE,
]


def board_progress(request: HttpRequest, slug: str) -> HttpResponse:
    board = board_or_404(request, slug)
    return _panel(request, board, live_on(board))


def tournament_progress(request: HttpRequest, tournament_id: int) -> HttpResponse:
    tournament = get_object_or_404(tournaments_for(request), id=tournament_id)
    if request.GET.get("state", tournament.state) != tournament.state:
        return HttpResponseClientRefresh()
    return _panel(request, tournament.board, progress(tournament, request))


def live_on(board: Board) -> Context | None:
    """The progress of the board's tournament in play, or else of its next one."""
    live = PUBLIC.filter(board=board, state__in=Tournament.LIVE).order_by("starts")
    tournament = min(live, key=lambda t: t.state != Tournament.State.RUNNING, default=None)
    if tournament is None:
        return None
    urgency = Case(*(When(state=state, then=n) for n, state in enumerate(_URGENCY)))
    shown = _progress(tournament, Paginator(_jobs(tournament, urgency), BRIEF).page(1))
    return shown | {"brief": True, "others": max(shown["page"].paginator.count - BRIEF, 0)}


def progress(tournament: Tournament, request: HttpRequest) -> Context:
    """Stalled entrants come first, so that none is on a later page."""
    jobs = _jobs(tournament, Case(When(state=Job.State.STALLED, then=0), default=1))
    return _progress(tournament, page_of(request, jobs, "entrants"))


def _jobs(tournament: Tournament, first: Case) -> QuerySet[Job]:
    return tournament.jobs.select_related("agent").order_by(first, "agent__name", "id")


def _progress(tournament: Tournament, page: Page[Job]) -> Context:
    sizes = {id_: len(tasks) for id_, tasks in tournament.rounds.values_list("id", "task_ids")}
    runs = Run.objects.filter(job__tournament=tournament)
    entrants: dict[int, Context] = {
        job.agent_id: {"job": job, "answered": 0, "tasks": 0} for job in page
    }
    listed = runs.filter(agent__in=entrants).values_list("agent", "round", "answered")
    for agent_id, round_id, answered in listed:
        entrants[agent_id]["answered"] += answered
        entrants[agent_id]["tasks"] += sizes[round_id]
    by_round = list(runs.values_list("round").annotate(Count("id"), Sum("answered")))
    return {
        "tournament": tournament,
        "live": tournament.state in Tournament.LIVE,
        "long": page.paginator.count > LONG,
        "page": page,
        "entrants": list(entrants.values()),
        "answered": sum(answered for _, _, answered in by_round),
        "tasks": sum(sizes[round_id] * count for round_id, count, _ in by_round),
        "account": SimpleLazyObject(partial(_account, tournament)),
    }


def _account(tournament: Tournament) -> Context:
    """The tournament's spending and stalls, which only admins are shown."""
    spend = monitoring.total_spend(Spend.objects.filter(job__tournament=tournament))
    budget = tournament.budget
    return {
        "spend": spend,
        "spent_out": budget is not None and (spend["dollars"] or 0) >= budget,
        "seconds_left": seconds_left(tournament, timezone.now()),
        "stalled": tournament.jobs.filter(state=Job.State.STALLED).count(),
    }


def _panel(request: HttpRequest, board: Board, shown: Context | None) -> HttpResponse:
    context = {"board": board, "progress": shown}
    response = render(request, "leaderboard/parts/progress.html", context)
    if request.GET.get("stamp") != str(board.stamp):
        trigger_client_event(response, "results-changed")
    return response
