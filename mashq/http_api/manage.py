"""Scheduling with an admin's token."""

from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja import Field, Router, Status
from ninja.errors import AuthorizationError
from ninja.pagination import paginate
from pydantic import BaseModel

from mashq.http_api import limits, schemas
from mashq.http_api.common import Bearer, Pages, caller, find_board, replies
from matches.boards import require_open
from matches.models import Board
from roster.models import Agent
from tournaments import site_controls
from tournaments.models import Tournament
from tournaments.scheduling import round_robin
from tournaments.scheduling.round_robin import Budget, Hours, RoundCount


class AdminBearer(Bearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = super().authenticate(request, token)
        if user and not user.is_staff:
            raise AuthorizationError(message="This needs the token of an admin.")
        return user


router = Router(tags=["Admins"], auth=AdminBearer(), throttle=limits.WITH_TOKEN)


class NewTournament(BaseModel, extra="forbid"):
    rounds: RoundCount
    name: str = Field("", max_length=100, pattern=r"^\P{Cc}*$")
    agents: list[int] | None = Field(
        None, max_length=10_000, fail_fast=True, description="By default, every one that can play."
    )
    starts: datetime | None = Field(None, description="By default, now. Without a zone, UTC.")
    budget: Budget | None = Field(None, description="In dollars.")
    deadline_hours: Hours | None = None
    key: UUID | None = Field(None, description="A request repeated with one key schedules once.")

    def details(self) -> dict[str, Any]:
        starts, hours = self.starts, self.deadline_hours
        return {
            "name": self.name.strip(),
            "starts": starts and starts.replace(tzinfo=starts.tzinfo or UTC),
            "budget": self.budget,
            "time_allowed": timedelta(hours=hours) if hours else round_robin.TIME_ALLOWED,
        }


@router.get("/manage/boards/{slug}/entrants", response=replies(list[schemas.Entrant]))
@paginate(Pages)
def entrants(request: HttpRequest, slug: str) -> list[Agent]:
    """The approved agents that can play by the board's rules."""
    return round_robin.entrants(_open_board(request, slug))


@router.post("/manage/boards/{slug}/tournaments", response=replies(schemas.TournamentDetail, 201))
def schedule_tournament(request: HttpRequest, slug: str, plan: NewTournament) -> Status[Tournament]:
    board = _open_board(request, slug)
    key, agents = (plan.key or uuid4()).hex, round_robin.entrants(board, plan.agents)
    details = plan.details() | {"actor": caller(request)}
    made = round_robin.schedule_once(key, board, agents, plan.rounds, **details)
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
