"""Scheduling with an admin's token."""

from datetime import UTC, datetime, timedelta
from typing import Any, Literal
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Status
from ninja.errors import AuthorizationError
from ninja.pagination import paginate
from pydantic import BaseModel

from leaderboard.analysis.detectors import leaders
from leaderboard.publishing import files
from mashq.http_api import limits, schemas
from mashq.http_api.common import Bearer, Pages, caller, find_board, replies
from matches.boards import require_open
from matches.detector_versions import DetectorSpec, submitted_judge
from matches.models import Board, Purpose
from roster.models import Agent
from tournaments.models import Job, Tournament
from tournaments.scheduling import catch_up, rescoring, round_robin
from tournaments.scheduling.progress import progress_of
from tournaments.scheduling.round_robin import Budget, Hours, RoundCount
from tournaments.site import administration


class AdminBearer(Bearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = super().authenticate(request, token)
        if user and not user.is_staff:
            raise AuthorizationError(message="This needs the token of an admin.")
        return user


router = Router(tags=["Admins"], auth=AdminBearer(), throttle=limits.WITH_TOKEN)


class ScheduleOptions(BaseModel, extra="forbid"):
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


class NewTournament(ScheduleOptions):
    rounds: RoundCount
    settle: int | None = Field(None, description="Stop once so many first places are settled.")
    contenders_only: bool = Field(
        True, description="With `settle`, stop agents that are out of reach."
    )

    def details(self) -> dict[str, Any]:
        return super().details() | self.model_dump(include={"settle", "contenders_only"})


class NewCatchUp(ScheduleOptions):
    rounds: RoundCount | None = Field(
        None, description="Only so many of the latest. By default, all."
    )


class Backlog(BaseModel):
    agent: schemas.Entrant
    rounds: int = Field(description="The earlier rounds that it lacks and may play.")
    calls: float = Field(description="Estimated for those rounds, as is `usd`.")
    usd: float | None
    barred_rounds: int
    reason: str = Field(description="Why it may not play the barred rounds.")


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


@router.get("/manage/boards/{slug}/catch-up", response=replies(list[Backlog]))
@paginate(Pages)
def backlogs(request: HttpRequest, slug: str) -> list[Backlog]:
    """The approved agents that lack earlier rounds, and what catching up would cost."""
    board = _open_board(request, slug)
    found = catch_up.backlogs(board, list(round_robin.eligible(board)))
    shares = catch_up.estimate(board, found)
    return [
        Backlog(
            agent=schemas.Entrant.model_validate(each.agent),
            rounds=len(each.rounds),
            calls=shares[each.agent.id].calls if each.rounds else 0,
            usd=shares[each.agent.id].usd if each.rounds else 0,
            barred_rounds=each.barred,
            reason=each.reason,
        )
        for each in found
    ]


@router.post("/manage/boards/{slug}/catch-up", response=replies(schemas.TournamentDetail, 201))
def schedule_catch_up(request: HttpRequest, slug: str, plan: NewCatchUp) -> Status[Tournament]:
    """Have agents play the earlier rounds that they lack. Nobody else is called."""
    board = _open_board(request, slug)
    details = plan.details()
    details.update(key=plan.key.hex if plan.key else "", actor=caller(request))
    agents = round_robin.entrants(board, plan.agents)
    return Status(201, catch_up.schedule(board, agents, plan.rounds, **details))


class OnApproval(BaseModel, extra="forbid"):
    budget: Budget | None = Field(description="Dollars for each agent. Null turns it off.")


@router.post("/manage/boards/{slug}/catch-up/on-approval", response=replies(OnApproval))
def set_catch_up_budget(request: HttpRequest, slug: str, rule: OnApproval) -> OnApproval:
    """Have each agent catch up by itself when it is approved, on the latest rounds that fit."""
    catch_up.set_budget(_open_board(request, slug), caller(request), rule.budget)
    return rule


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
        administration.hide_board(board, admin, access.hidden)
    if access.public_tasks is not None:
        tasks = board.task_set
        administration.describe_tasks(tasks, admin, public=access.public_tasks, credit=tasks.credit)
    return board


class Judge(BaseModel, extra="forbid"):
    url: str
    model: str
    protocol: str = "openai"
    key: str = Field("", max_length=4000, pattern=r"^[!-~]*$")
    concurrency: int = 8
    input_price: float | None = None
    output_price: float | None = None


class NewRescoring(BaseModel, extra="forbid"):
    detector: str | None = Field(None, description="By default, the board upgrades its own.")
    judge: Judge | None = None
    rubric: str | dict[str, float] | None = None
    leaders: int | None = Field(None, description="Score only so many of the best agents.")
    adopt: bool = Field(False, description="Then rank the board by these scores.")
    budget: Budget | None = Field(None, description="In dollars, for a judge.")


class Rescoring(BaseModel):
    version: schemas.DetectorVersion
    state: str = Field(description="That of a tournament, or `stalled`.")
    scored: int
    answers: int
    problem: str


@router.post("/manage/boards/{slug}/rescorings", response=replies(Rescoring, 202))
def start_rescoring(request: HttpRequest, slug: str, plan: NewRescoring) -> Status[Rescoring]:
    """Have stored answers scored by another detector or version. Sent again, it resumes."""
    board, admin = find_board(request, slug), caller(request)
    spec = DetectorSpec.of(board.version)
    if plan.detector:
        judge = submitted_judge(admin, **plan.judge.model_dump()) if plan.judge else None
        spec = DetectorSpec(plan.detector, judge, {"rubric": plan.rubric} if plan.rubric else {})
    chosen = None if plan.leaders is None else leaders(board, plan.leaders)
    adopt = plan.adopt or (not plan.detector and chosen is None)
    work = rescoring.start(
        board, spec, adopt=adopt, agent_ids=chosen, budget=plan.budget, actor=admin
    )
    return Status(202, _rescoring(work))


@router.get("/manage/boards/{slug}/rescorings", response=replies(list[Rescoring]))
def rescorings(request: HttpRequest, slug: str) -> list[Rescoring]:
    """The latest ten, newest first."""
    found = find_board(request, slug).tournaments.filter(purpose=Purpose.RESCORING)
    return [_rescoring(work) for work in found.order_by("-id")[:10]]


@router.get("/manage/boards/{slug}/site.{kind}", response=replies(None))
def published(request: HttpRequest, slug: str, kind: Literal["zip", "html"]) -> HttpResponse:
    """The board as a static site, or as one page. It holds only what a visitor may see."""
    return files.download(find_board(request, slug), kind)


def _rescoring(work: Tournament) -> Rescoring:
    now, job = progress_of(work), work.jobs.get()
    stalled = job.state == Job.State.STALLED
    return Rescoring(
        version=schemas.DetectorVersion.model_validate(work.scored_by),
        state=job.state if stalled else work.state,
        scored=now.answered,
        answers=now.total,
        problem=job.detail if stalled else "",
    )


def _open_board(request: HttpRequest, slug: str) -> Board:
    board = find_board(request, slug)
    require_open(board)
    return board
