"""Scheduling with an admin's token, through the same form as on the site."""

from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja import Field, Router, Status
from ninja.errors import AuthorizationError
from ninja.pagination import paginate
from pydantic import BaseModel

from mashq.http_api import limits, schemas
from mashq.http_api.common import Bearer, Pages, caller, find_board, refusal, replies
from matches.boards import require_open
from matches.models import Board
from roster.models import Agent
from tournaments import site_controls
from tournaments.models import Tournament
from tournaments.scheduling import recurrences, round_robin
from tournaments.web.forms.schedule import ScheduleForm


class AdminBearer(Bearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = super().authenticate(request, token)
        if user and not user.is_staff:
            raise AuthorizationError(message="This needs the token of an admin.")
        return user


router = Router(tags=["Admins"], auth=AdminBearer(), throttle=limits.WITH_TOKEN)


class NewTournament(BaseModel, extra="forbid"):
    rounds: int
    name: str = ""
    agents: list[int] | None = Field(None, description="By default, every one that can play.")
    starts: datetime | None = Field(None, description="By default, now. Without a zone, UTC.")
    budget: float | None = Field(None, description="In dollars.")
    deadline_hours: float | None = None
    key: UUID | None = Field(None, description="A request repeated with one key schedules once.")

    def form(self, board: Board) -> ScheduleForm:
        blank = ScheduleForm(None, board)
        defaults: dict[str, Any] = {name: blank[name].initial for name in blank.fields}
        given = self.model_dump(mode="json", exclude_none=True)
        return ScheduleForm(defaults | given | {"when": "at" if self.starts else "now"}, board)


@router.get("/manage/boards/{slug}/entrants", response=replies(list[schemas.Entrant]))
@paginate(Pages)
def entrants(request: HttpRequest, slug: str) -> list[Agent]:
    """The approved agents that can play by the board's rules."""
    return list(recurrences.field(_open_board(request, slug)))


@router.post("/manage/boards/{slug}/tournaments", response=replies(schemas.TournamentDetail, 201))
def schedule_tournament(request: HttpRequest, slug: str, plan: NewTournament) -> Status[Tournament]:
    board = _open_board(request, slug)
    form = plan.form(board)
    if not form.is_valid():
        raise refusal([("", form)])
    key, data = (plan.key or uuid4()).hex, form.cleaned_data
    details = {"name": data["name"], "starts": data["starts"], "actor": caller(request)}
    made = round_robin.schedule_once(key, board, form.entrants, **details, **form.limits)
    return Status(201, made)


class Access(BaseModel, extra="forbid"):
    hidden: bool | None = Field(None, description="Whether the board is kept from visitors.")
    public_tasks: bool | None = Field(
        None, description="Whether its task set is published, on every board that plays it."
    )


@router.patch("/manage/boards/{slug}", response=replies(schemas.Board))
def set_access(request: HttpRequest, slug: str, access: Access) -> Board:
    """Say who may see the board, and who may read its tasks and answers."""
    board, admin = find_board(request, slug), caller(request)
    if access.hidden is not None:
        site_controls.hide_board(board, admin, access.hidden)
    if access.public_tasks is not None:
        tasks = board.task_set
        site_controls.describe_tasks(tasks, admin, public=access.public_tasks, credit=tasks.credit)
    return board


def _open_board(request: HttpRequest, slug: str) -> Board:
    board = find_board(request, slug)
    require_open(board)
    return board
