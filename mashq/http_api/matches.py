"""Matches, and the answers behind them."""

from collections.abc import Sequence
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Path, Query, Router, Schema
from ninja.errors import HttpError
from ninja.pagination import paginate

from leaderboard.access import is_admin, runs_of_match, why_withheld
from leaderboard.analysis.agent_matches import Match, agent_matches
from leaderboard.analysis.match import RUN_IDS, counted_tasks, score_sheet
from leaderboard.replay.answers import side_by_side
from mashq.http_api import schemas
from mashq.http_api.common import LARGEST_ID, Pages, WeightsParams, find_board, replies
from matches.models import Run

MatchId = Annotated[str, Path(pattern=f"^{RUN_IDS}$", description="As in 12-13.")]

_WITHHELD = {
    "private": "The tasks of this board are private.",
    "in-play": "Tasks and answers are shown once the round is over.",
}

router = Router(tags=["Matches"])


class MatchesParams(WeightsParams):
    agent: int | None = Field(None, ge=1, le=LARGEST_ID, description="Only this agent's.")
    rival: int | None = Field(None, ge=1, le=LARGEST_ID, description="Only those with this one.")


class AnswersPage(Schema):
    items: list[schemas.AnsweredTask]
    count: int


@router.get("/boards/{slug}/matches", response=replies(list[schemas.ListedMatch]))
@paginate(Pages)
def matches(request: HttpRequest, slug: str, params: Query[MatchesParams]) -> Sequence[Match]:
    """The board's rated matches, newest first."""
    board = find_board(request, slug)
    return agent_matches(board, params.query(board), params.agent, params.rival)


@router.get("/matches/{run_ids}", response=replies(schemas.Match))
def match(request: HttpRequest, run_ids: MatchId, params: Query[WeightsParams]) -> dict[str, Any]:
    """How each side's Q-Score adds up. It has no sides if all its tasks are withdrawn."""
    runs = _runs(request, run_ids)
    round_ = runs[0].round
    query = params.query(round_.board)
    weights, cost = query.weights, query.cost_on(round_.board)
    return {
        "board": round_.board.slug,
        "round_id": round_.id,
        "rated": all(run.rated for run in runs),
        "alpha": weights.alpha,
        "beta": weights.beta,
        "cost": cost,
        "sides": score_sheet(runs, weights, cost),
    }


@router.get("/matches/{run_ids}/answers", response=replies(AnswersPage))
def answers(request: HttpRequest, run_ids: MatchId, page: Query[Pages.Input]) -> dict[str, Any]:
    """Each task with every side's answer, once the round is over and if the set is public."""
    runs = _runs(request, run_ids)
    round_ = runs[0].round
    if reason := why_withheld(round_, admin=is_admin(request)):
        raise HttpError(403, _WITHHELD[reason])
    tasks = counted_tasks(round_)
    shown = side_by_side(runs, tasks[page.offset : page.offset + page.limit])
    return {"items": [_answered(each) for each in shown], "count": len(tasks)}


def _runs(request: HttpRequest, run_ids: str) -> list[Run]:
    return runs_of_match(request, [int(part) for part in run_ids.split("-")])


def _answered(shown: dict[str, Any]) -> dict[str, Any]:
    task = shown["task"]
    answers = [
        vars(each["answer"])
        | {
            "agent_id": each["agent"].id,
            "reason": each["fault"],
            "miscited_chunks": each["miscited"],
        }
        | ({"h": None, "detector_h": None, "valid": True} if each["unmarked"] else {})
        for each in shown["answers"]
    ]
    return {
        "task": task.key,
        "passage": task.text,
        "chunks": task.chunk_texts,
        "question": task.question,
        "unanswerable": task.unanswerable,
        "answers": answers,
    }
