"""A tournament file: its keys, and the board and tournament that it stands for."""

import hashlib
import tomllib
from datetime import timedelta
from pathlib import Path
from typing import Any, Self, TypeVar

from django.db import transaction
from django.utils import timezone
from pydantic import Field, ValidationError, field_validator, model_validator

from matches.boards import create_board, require_open, set_hidden
from matches.cases import Kind
from matches.files import read_bytes, read_rows
from matches.files.content import lines
from matches.files.tasks import TASK_COLUMNS
from matches.models import Board, TaskSet
from matches.scoring import Weights
from matches.tasks.importing import ImportReport, check_slug, free_slug, import_tasks
from matches.tasks.sets import set_public
from roster.errors import Refused, describe
from roster.models import Agent, Endpoint
from roster.protocols.urls import origin
from roster.specs import AgentSpec, EndpointSpec, Spec, enrol
from roster.strategies.seat import Vision
from tournaments.files.named_tasks import file_named, set_named
from tournaments.models import Tournament
from tournaments.queue import jobs
from tournaments.scheduling.round_robin import incompatibility, schedule

MAX_BYTES = 1_000_000
S = TypeVar("S", bound=Spec)


class Rules(Spec):
    """The keys that become the fields of a new board."""

    kind: Kind = "summary"
    detector: str = "default"
    tasks_per_match: int = Field(default=20, ge=1, le=10_000)
    review_budget: int = Field(default=3, ge=0, le=31)
    vision: Vision = "off"
    players_per_match: int = Field(default=2, ge=2, le=16)
    call_seconds: float = Field(default=120, gt=0, le=3600)
    alpha: float = 1
    beta: float = 0.01

    @field_validator("vision", mode="before")
    @classmethod
    def _switch(cls, vision: object) -> object:
        return {True: "full", False: "off"}[vision] if isinstance(vision, bool) else vision

    @model_validator(mode="after")
    def _usable_weights(self) -> Self:
        Weights(self.alpha, self.beta)
        return self


RULES = set(Rules.model_fields)


class TournamentFile(Rules):
    board: str
    name: str = Field(default="", max_length=100)
    tasks: str = Field(min_length=1)
    public: bool | None = None
    private: bool = False
    hidden: bool | None = None
    rounds: int = Field(ge=1, le=10_000)
    seed: int = Field(default=0, ge=-(2**63), lt=2**63)
    deadline_hours: float = Field(default=168, gt=0, le=8760)
    agents: list[AgentSpec] = Field(min_length=2, max_length=1000)
    judge: EndpointSpec | None = None
    rubric: str | dict[str, float] | None = None
    budget: float | None = Field(default=None, gt=0, allow_inf_nan=False)

    @field_validator("board")
    @classmethod
    def _slug(cls, slug: str) -> str:
        check_slug(slug, "its name")
        return slug

    @model_validator(mode="after")
    def _one_access(self) -> Self:
        if self.public and self.private:
            raise ValueError("the tasks cannot be both public and private")
        return self

    @field_validator("agents")
    @classmethod
    def _distinct_names(cls, agents: list[AgentSpec]) -> list[AgentSpec]:
        names = [agent.name for agent in agents]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two have the name {twice[0]!r}")
        return agents


def load(path: Path) -> TournamentFile:
    return read_toml(path, TournamentFile)


def read_toml(path: Path, shape: type[S]) -> S:
    try:
        text = "".join(lines(read_bytes(path, MAX_BYTES))).replace("\xa0", " ")
        return shape.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Refused(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise Refused(f"{path}: {describe(error)}") from None


@transaction.atomic
def enter_field(spec: TournamentFile, folder: Path) -> tuple[Board, list[Agent], ImportReport]:
    """The file's board and agents, made if they are new, and what became of its tasks."""
    board = Board.objects.select_for_update().filter(slug=spec.board).first()
    if board:
        _check_rules(spec, board)
    task_set, report = _task_set(spec, folder, board)
    if spec.private or spec.public is not None:
        set_public(task_set, bool(spec.public))
    board = board or _new_board(spec, task_set)
    if spec.hidden is not None:
        set_hidden(board, spec.hidden)
    return board, enrol(spec.agents, board.slug), report


@transaction.atomic
def set_up(spec: TournamentFile, folder: Path) -> tuple[Tournament, list[str]]:
    """The file's tournament, new or resumed, and notes on the tasks that were left out."""
    board, agents, report = enter_field(spec, folder)
    # The same entrants, rounds and seed on a board are the same tournament.
    identity = (sorted(agent.id for agent in agents), spec.rounds, spec.seed, spec.name)
    fingerprint = hashlib.sha256(repr(identity).encode()).hexdigest()
    called_off = (Tournament.State.CANCELLED, Tournament.State.VOID)
    tournament = (
        board.tournaments.filter(fingerprint=fingerprint).exclude(state__in=called_off).last()
    )
    allowed = timedelta(hours=spec.deadline_hours)
    if tournament is None:
        details: dict[str, Any] = {"name": spec.name, "seed": spec.seed, "fingerprint": fingerprint}
        tournament = schedule(
            board, agents, spec.rounds, time_allowed=allowed, budget=spec.budget, **details
        )
    elif tournament.state in Tournament.LIVE:
        require_open(board)
        if problem := next(filter(None, (incompatibility(board, agent) for agent in agents)), ""):
            raise Refused(problem)
        tournament.deadline = timezone.now() + allowed
        if spec.budget is not None and spec.budget != tournament.budget:
            tournament.budget = spec.budget
            tournament.state, tournament.paused = Tournament.State.SCHEDULED, None
        tournament.save()
        jobs.wake(tournament.jobs.all())
    if tournament.state in Tournament.LIVE:
        _check_keys(spec)
    return tournament, report.notes() if report.added else []


def _new_board(spec: TournamentFile, task_set: TaskSet) -> Board:
    return create_board(
        spec.board,
        task_set,
        judge=spec.judge and Endpoint.objects.create(**spec.judge.model_dump()),
        detector_options={} if spec.rubric is None else {"rubric": spec.rubric},
        **spec.model_dump(include=RULES),
    )


def _check_rules(spec: TournamentFile, board: Board) -> None:
    if board.imported:
        raise Refused(f"board: {board} holds imported results. Name another board.")
    if spec.rubric is not None and spec.rubric != board.detector_options.get("rubric"):
        raise Refused(f"rubric: the board {board} was made with another. Name a new board.")
    if spec.judge and board.judge:
        _update_judge(board, board.judge, spec.judge)
    for key in sorted(RULES & spec.model_fields_set):
        if getattr(spec, key) != getattr(board, key):
            raise Refused(
                f"{key}: the board {board} was made with {getattr(board, key)!r}, and its rules "
                f"are fixed. Name a new board to play with {getattr(spec, key)!r}."
            )


def _update_judge(board: Board, judge: Endpoint, spec: EndpointSpec) -> None:
    """The model is part of the board's rules; where it is served, and its key, are not."""
    if spec.model != judge.model:
        raise Refused(f"judge.model: the board {board} is judged by {judge}.")
    # A stored key goes only to the origin that it was given for.
    kept = judge.sealed_key if origin(spec.url) == origin(judge.url) else ""
    Endpoint.objects.filter(id=judge.id).update(owner=None, sealed_key=kept, **spec.model_dump())


def _check_keys(spec: TournamentFile) -> None:
    if spec.judge and spec.judge.key_missing:
        raise Refused(f"judge.key_env: {spec.judge.key_env} is not set.")
    for number, agent in enumerate(spec.agents, 1):
        for endpoint in agent.endpoints:
            if endpoint.key_missing:
                raise Refused(f"agents[{number}].key_env: {endpoint.key_env} is not set.")


def _task_set(
    spec: TournamentFile, folder: Path, board: Board | None
) -> tuple[TaskSet, ImportReport]:
    if path := file_named(spec.tasks, folder):
        slug = board.task_set.slug if board else free_slug(spec.board)
        try:
            return import_tasks(read_rows(path.name, read_bytes(path), TASK_COLUMNS), slug)
        except Refused as error:
            raise Refused(f"tasks: {path.name}: {error}") from None
    task_set = set_named(spec.tasks, folder)
    if board and board.task_set != task_set:
        raise Refused(f"tasks: the board {board} plays the task set {board.task_set}.")
    if (spec.private or spec.public is False) and task_set.public:
        raise Refused(f"private: the task set {task_set} is public.")
    return task_set, ImportReport()
