"""A team on one board: where its money goes, how well it decides, and what it has flagged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from leaderboard.access import board_or_404, profile_or_404, why_withheld
from leaderboard.analysis import teams
from leaderboard.analysis.frontier import AXES, tradeoff
from leaderboard.charts.cost_quality import cost_quality
from leaderboard.standings.table import Row, standings
from leaderboard.views.page import Context, PageContext, explore
from matches.models import Board
from roster.models import Agent
from roster.strategies.compete import Compete
from roster.versions import Definition

FLAGS_PER_PAGE = 10
TEAMS = Agent.objects.filter(strategy="compete").prefetch_related("members__endpoint")


def team(request: HttpRequest, slug: str, agent_id: int) -> HttpResponse:
    board = board_or_404(request, slug)
    if board.imported:
        raise Http404
    found = get_object_or_404(TEAMS, id=agent_id)
    insider = request.user.is_staff or found.owner == request.user
    return explore(
        request,
        board,
        "leaderboard/team.html",
        "leaderboard/parts/team.html",
        partial(_results, found, insider, request.user.is_staff),
        agent=found,
        name=profile_or_404(board, agent_id)["agent"],
        strategy=Compete.model_validate(found.options),
        insider=insider,
    )


def _results(agent: Agent, insider: bool, staff: bool, ctx: PageContext) -> Context:
    summary = teams.summary(ctx.board, agent)
    if summary is None:
        return {}
    page = ctx.page(summary.flagged if insider else [], FLAGS_PER_PAGE)
    return {
        "summary": summary,
        "splits": {"Mode": summary.modes, "Domain": summary.domains},
        "page": page,
        "flags": _flags(ctx.board, list(page), staff),
        **_pareto(agent, ctx),
    }


def _flags(board: Board, flagged: Sequence[teams.TeamTask], staff: bool) -> list[Context]:
    answers = board.answers().filter(
        run__in={work.run_id for work in flagged}, task__in={work.task_id for work in flagged}
    )
    found = {
        (a.run_id, a.task_id): a
        for a in answers.select_related("task", "run__round__board__task_set")
    }
    return [
        {
            "work": work,
            "answer": (answer := found[work.run_id, work.task_id]),
            "withheld": why_withheld(answer.run.round, admin=staff),
        }
        for work in flagged
    ]


def _pareto(agent: Agent, ctx: PageContext) -> Context:
    """The team's chart, whose points are every team on the board with the same members."""
    retired = ctx.query.retired or agent.state == Agent.State.RETIRED
    rows = standings(ctx.board, replace(ctx.query, system="elo", retired=retired)).rows
    priced = any(row.agent_id == agent.id and row.usd is not None for row in rows)
    shown = tradeoff(rows, AXES["usd" if priced else "tokens"])
    return {
        "tradeoff": shown,
        "points": [(r, shown.axis.of(r), r in shown.frontier) for r in _kin(agent, shown.rows)],
        "figure": cost_quality(shown, ctx.query.weights, ctx.agent_url),
    }


def _kin(agent: Agent, rows: Sequence[Row]) -> list[Row]:
    listed = TEAMS.filter(id__in=[row.agent_id for row in rows if row.strategy == agent.strategy])
    same = {
        other.id for other in listed if Definition.of(other).models == Definition.of(agent).models
    }
    return [row for row in rows if row.agent_id in same]
