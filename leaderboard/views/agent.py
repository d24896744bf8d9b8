"""One agent on one board: its figures, what it is made of, its history and its matches."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from django.http import Http404, HttpRequest, HttpResponse

from leaderboard.access import board_or_404, profile_or_404
from leaderboard.analysis.agent_matches import agent_matches
from leaderboard.analysis.history import history
from leaderboard.charts.skill import skill_history
from leaderboard.standings.table import Row, standings
from leaderboard.views.page import Context, PageContext, explore
from leaderboard.views.tabs import breakdown_tables
from roster.models import Agent
from tournaments.agents.status import public_answerers

MATCHES_PER_PAGE = 20


def agent(request: HttpRequest, slug: str, agent_id: int) -> HttpResponse:
    board = board_or_404(request, slug)
    profile = profile_or_404(board, agent_id)
    agents = Agent.objects.select_related("owner").prefetch_related("members__endpoint")
    found = agents.get(id=agent_id)
    insider = request.user.is_staff or found.owner == request.user
    return explore(
        request,
        board,
        "leaderboard/agent.html",
        "leaderboard/parts/agent.html",
        partial(_results, found),
        name=profile["agent"],
        **described([found], insider=insider)[0],
    )


def described(agents: Sequence[Agent], *, insider: bool) -> list[Context]:
    """Say what each agent is made of. Only an insider is shown its addresses and prompts."""
    answerers = public_answerers(agents)
    return [
        {
            "agent": agent,
            "insider": insider,
            "call_settings": agent.settings_for(insider=insider),
            "answerers": answerers.get(agent.id, []),
            # Text options can hold a prompt, which is its owner's to publish.
            "options": {
                name: value
                for name, value in agent.chosen_options.items()
                if insider or isinstance(value, int | float)
            },
        }
        for agent in agents
    ]


def field_size(row: Row, rows: Sequence[Row]) -> int:
    return sum(1 for other in rows if other.rank and other.group == row.group)


def _results(agent: Agent, ctx: PageContext) -> Context:
    board = ctx.board
    retired = ctx.query.retired or agent.state == Agent.State.RETIRED
    query = replace(ctx.query, system="elo", retired=retired)
    table = standings(board, query)
    rows = table.rows
    row = next((row for row in rows if row.agent_id == agent.id), None)
    if row is None:
        raise Http404
    everyone = standings(board, replace(query, retired=True)).rows if "rival" in ctx.params else ()
    rival = next(iter(ctx.agents("rival", everyone)), None)
    past = history(board, query)
    points = past.points.get(agent.id, []) if past else []
    within = ctx.tournament()
    rival_id, tournament_id = rival.agent_id if rival else None, within.id if within else None
    matches = agent_matches(board, query, agent.id, rival_id, tournament_id)
    return {
        "row": row,
        "priced": table.priced,
        "breakdowns": breakdown_tables(ctx, [row]),
        "field": field_size(row, rows),
        "ready": past is not None,
        "skill": points[-1] if points else None,
        "figure": past and points and skill_history(past.labels, points, agent.id),
        "rival": rival,
        "within": within,
        "detector": table.detector,
        "page": ctx.page(matches, MATCHES_PER_PAGE),
    }
