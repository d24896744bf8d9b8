"""Boards, with their standings, curves, agents and results."""

import math
from typing import Any, Literal

import orjson
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from ninja import Field, Query, Router
from ninja.pagination import paginate

from leaderboard.access import boards_for, is_admin, profile_or_404
from leaderboard.analysis.frontier import AXES, tradeoff
from leaderboard.analysis.gate import Gate, gate_by_name
from leaderboard.analysis.sensitivity import sensitivity
from leaderboard.analysis.variants import VariantGroup, grouped, variants
from leaderboard.export import results_file
from leaderboard.export.formats import MEDIA_TYPES, download
from leaderboard.standings import cache
from leaderboard.standings.past import milestone
from leaderboard.standings.profiles import Profile
from leaderboard.standings.table import standings
from mashq.http_api import limits, schemas
from mashq.http_api.common import (
    FieldParams,
    Pages,
    PathId,
    Problem,
    WeightsParams,
    find_board,
    replies,
)
from matches.models import Board, Purpose
from roster.errors import Refused
from roster.models import Agent

OPENSKILL_WAIT_SECONDS = 60
_FILES: dict[str, Any] = {"content": {MEDIA_TYPES["csv"]: {}, MEDIA_TYPES["jsonl"]: {}}}

router = Router(tags=["Boards"])


class StandingsParams(FieldParams):
    system: str = Field("elo", description="`elo` or `openskill`.")
    as_of: str = Field("", description="A finished tournament's id, for the table at its end.")


class CompareParams(WeightsParams):
    agent: str = Field(pattern=r"^\P{Cc}*$", description="A name, which means its latest version.")
    against: str = Field(pattern=r"^\P{Cc}*$", description="The baseline's name.")
    drop: float | None = Field(None, description="A drop in Q that the sample should show.")
    scores: str = Field("", description="The id or name of one of the board's `versions`.")


@router.get("/boards", response=replies(list[schemas.Board]))
@paginate(Pages)
def boards(request: HttpRequest) -> QuerySet[Board]:
    """The boards, oldest first."""
    return (
        boards_for(request)
        .filter(purpose=Purpose.RATED)
        .prefetch_related("versions__judge")
        .order_by("id")
    )


@router.get("/boards/{slug}", response=replies(schemas.Board))
def board(request: HttpRequest, slug: str) -> Board:
    """A board's rules, and its default α and β."""
    return find_board(request, slug)


@router.get("/boards/{slug}/standings", response=replies(schemas.Standings) | {503: Problem})
def board_standings(
    request: HttpRequest, slug: str, params: Query[StandingsParams]
) -> HttpResponse:
    """The whole leaderboard at the given weights, best first."""
    found = find_board(request, slug)
    as_of = milestone(found, params.as_of) if params.as_of else None
    table = standings(found, params.query(found), wait=OPENSKILL_WAIT_SECONDS, as_of=as_of)
    if table.ready:
        # Past the schema, whose checks would take longer than all the rest.
        return HttpResponse(orjson.dumps(table.as_json()), content_type="application/json")
    busy = {"detail": "OpenSkill is still being worked out for this board. Ask again shortly."}
    return JsonResponse(busy, status=503, headers={"Retry-After": "10"})


@router.get("/boards/{slug}/compare", response=replies(Gate))
def compare(request: HttpRequest, slug: str, params: Query[CompareParams]) -> Gate:
    """Whether an agent is `worse` than a baseline beyond chance, and the answers that lost most."""
    found, names = find_board(request, slug), (params.agent, params.against)
    return gate_by_name(found, params.query(found), *names, params.drop, is_admin(request))


@router.get("/boards/{slug}/variants", response=replies(list[VariantGroup]))
def board_variants(
    request: HttpRequest,
    slug: str,
    params: Query[FieldParams],
    group_by: Literal["prompt", "model"] = "prompt",
) -> list[VariantGroup]:
    """The agents' mean figures for each prompt or each model, with the highest Q first."""
    found = find_board(request, slug)
    return grouped(variants(found, standings(found, params.query(found)).rows), group_by)


@router.get("/boards/{slug}/curves/cost-quality", response=replies(schemas.CostQuality))
def cost_quality(
    request: HttpRequest, slug: str, params: Query[FieldParams], axis: str = "p"
) -> dict[str, Any]:
    """Factuality against `p`, `tokens`, `seconds`, `calls` or `usd`, cheapest first."""
    found = find_board(request, slug)
    if axis not in AXES:
        raise Refused(f"axis must be one of {', '.join(AXES)}, not {axis[:30]!r}")
    shown = tradeoff(standings(found, params.query(found)).rows, cost := AXES[axis])
    best, rows = {row.agent_id for row in shown.frontier}, sorted(shown.rows, key=cost.of)
    points = [vars(r) | {"cost": cost.of(r), "frontier": r.agent_id in best} for r in rows]
    return {"axis": cost.title, "points": points}


@router.get("/boards/{slug}/curves/sensitivity", response=replies(schemas.Sensitivity))
def sensitivity_curves(
    request: HttpRequest, slug: str, params: Query[FieldParams], group: int = 1
) -> dict[str, Any]:
    """Elo, rank and the lead in one group, as the price of compute rises."""
    found = find_board(request, slug)
    query = params.query(found)
    rows = standings(found, query).rows
    if group not in {1, *(row.group for row in rows)}:
        raise Refused("group must be one of the groups in the standings")
    swept = sensitivity(found, query, group)
    curves = [
        vars(row) | {"elo": swept.elo[row.agent_id], "rank": swept.rank.get(row.agent_id)}
        for row in rows
        if row.agent_id in swept.elo
    ]
    leads = [
        {"low": x.low, "high": None if x.high == math.inf else x.high, "agent_ids": x.agent_ids}
        for x in swept.leads
    ]
    return {"ratios": swept.ratios, "curves": curves, "leads": leads}


@router.get("/boards/{slug}/agents", response=replies(list[schemas.Profile]))
@paginate(Pages)
def agents(request: HttpRequest, slug: str) -> list[Profile]:
    """Every agent that has played on the board, with the figures that hold at any weights."""
    return cache.snapshot(find_board(request, slug)).profiles


@router.get("/boards/{slug}/agents/{agent_id}", response=replies(schemas.DescribedProfile))
def agent(request: HttpRequest, slug: str, agent_id: PathId) -> Profile:
    """An agent's figures, with its description and those of its settings that are public."""
    profile = profile_or_404(find_board(request, slug), agent_id)
    found = Agent.objects.get(id=agent_id)
    about = {name: getattr(found, name) for name in ("organisation", "link", "description")}
    about["settings"] = found.settings_for(insider=False)
    return profile | about


@router.get(
    "/boards/{slug}/results.{format}",
    response=replies(None),
    throttle=limits.EXPORTS,
    openapi_extra={"responses": {200: _FILES}},
)
def results(request: HttpRequest, slug: str, format: Literal["csv", "jsonl"]) -> HttpResponseBase:
    """Every measurement, streamed. `mashq import_results` rebuilds the standings from it."""
    found = find_board(request, slug)
    rows = results_file.records(found)
    return download(f"{found.slug}-results", format, results_file.COLUMNS, rows, stream=True)
