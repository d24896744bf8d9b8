"""Matches, and the answers behind them."""

from collections.abc import Sequence
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Path, Query, Router, Schema
from ninja.errors import HttpError
from ninja.pagination import paginate

from leaderboard.analysis.agent_matches import Match, agent_matches
from leaderboard.urls import RunIds
from leaderboard.views.answers import side_by_side
from leaderboard.views.explorer import Context
from leaderboard.views.match import counted_tasks, runs_of_match, score_sheet
from mashq.http_api import schemas
from mashq.http_api.common import LARGEST_ID, Pages, WeightsQuery, find_board, replies
from matches.models import Run

MatchId = Annotated[str, Path(pattern=f"^{RunIds.regex}$", description="As in 12-13.")]

router = Router(tags=["Matches"])


class MatchesQuery(WeightsQuery):
    agent: int | None = Field(None, ge=1, le=LARGEST_ID, description="Only this agent's.")
    rival: int | None = Field(None, ge=1, le=LARGEST_ID, description="Only those with this one.")


class AnswersPage(Schema):
    items: list[schemas.AnsweredTask]
    count: int


@router.get("/boards/{slug}/matches", response=replies(list[schemas.ListedMatch]))
@paginate(Pages)
def matches(request: HttpRequest, slug: str, query: Query[MatchesQuery]) -> Sequence[Match]:
    """The rated ones, newest first."""
    board = find_board(request, slug)
    return agent_matches(board, query.view(board), query.agent, query.rival)


@router.get("/matches/{run_ids}", response=replies(schemas.Match))
def match(request: HttpRequest, run_ids: MatchId, query: Query[WeightsQuery]) -> dict[str, Any]:
    """How each side's Q-Score adds up. It has no sides if all its tasks are withdrawn."""
    runs = _runs(request, run_ids)
    round_ = runs[0].round
    weights = query.view(round_.board).weights
    return {
        "board": round_.board.slug,
        "round_id": round_.id,
        "rated": round_.rated,
        "alpha": weights.alpha,
        "beta": weights.beta,
        "sides": score_sheet(runs, weights),
    }


@router.get("/matches/{run_ids}/answers", response=replies(AnswersPage))
def answers(request: HttpRequest, run_ids: MatchId, page: Query[Pages.Input]) -> dict[str, Any]:
    """Each task with every side's answer, once the round is over and if the set is public."""
    runs = _runs(request, run_ids)
    round_ = runs[0].round
    if not round_.board.task_set.public:
        raise HttpError(403, "The tasks of this board are private.")
    if not round_.over:
        raise HttpError(403, "Tasks and answers are shown once the round is over.")
    tasks = counted_tasks(round_)
    shown = side_by_side(runs, tasks[page.offset : page.offset + page.limit])
    return {"items": [_answered(each) for each in shown], "count": len(tasks)}


def _runs(request: HttpRequest, run_ids: str) -> list[Run]:
    return runs_of_match(request, RunIds().to_python(run_ids))


def _answered(shown: Context) -> Context:
    task = shown["task"]
    answers = [
        vars(each["answer"]) | {"agent_id": each["agent"].id, "reason": each["fault"]}
        for each in shown["answers"]
    ]
    return {"task": task.key, "passage": task.text, "question": task.question, "answers": answers}
