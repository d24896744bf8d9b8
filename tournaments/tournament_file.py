"""A tournament file: its keys, and the board and tournament that it stands for."""

import hashlib
import tomllib
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

from django.db import transaction
from django.utils import timezone
from pydantic import Field, ValidationError, field_validator, model_validator

from matches import detectors, starter
from matches.boards import create_board, require_open
from matches.cases import Kind
from matches.files import read_bytes, read_rows
from matches.files.text import lines
from matches.models import Board, TaskSet
from matches.scoring import Weights
from matches.task_import import TASK_COLUMNS, Report, check_slug, free_slug, import_tasks
from roster.errors import Refused, describe
from roster.specs import AgentSpec, Spec, enrol
from tournaments import jobs
from tournaments.models import Tournament
from tournaments.scheduling import schedule

MAX_BYTES = 1_000_000
RULES = {"kind", "detector", "tasks_per_match", "review_budget", "call_seconds", "alpha", "beta"}


class TournamentFile(Spec):
    board: str
    name: str = Field(default="", max_length=100)
    tasks: str = Field(min_length=1)
    private: bool = False
    rounds: int = Field(ge=1, le=10_000)
    seed: int = Field(default=0, ge=-(2**63), lt=2**63)
    deadline_hours: float = Field(default=168, gt=0, le=8760)
    agents: list[AgentSpec] = Field(min_length=2, max_length=1000)

    kind: Kind = "summary"
    detector: str = "default"
    tasks_per_match: int = Field(default=20, ge=1, le=10_000)
    review_budget: int = Field(default=3, ge=0, le=31)
    call_seconds: float = Field(default=120, gt=0, le=3600)
    alpha: float = 1
    beta: float = 0.01

    @field_validator("board")
    @classmethod
    def _slug(cls, slug: str) -> str:
        check_slug(slug, "its name")
        return slug

    @field_validator("detector")
    @classmethod
    def _known_detector(cls, name: str) -> str:
        detectors.get(name)
        return name

    @field_validator("agents")
    @classmethod
    def _distinct_names(cls, agents: list[AgentSpec]) -> list[AgentSpec]:
        names = [agent.name for agent in agents]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two have the name {twice[0]!r}")
        return agents

    @model_validator(mode="after")
    def _usable_weights(self) -> Self:
        Weights(self.alpha, self.beta)
        return self


def load(path: Path) -> TournamentFile:
    try:
        text = "".join(lines(read_bytes(path, MAX_BYTES))).replace("\xa0", " ")
        return TournamentFile.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Refused(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise Refused(f"{path}: {describe(error)}") from None


@transaction.atomic
def set_up(spec: TournamentFile, folder: Path) -> tuple[Tournament, list[str]]:
    """The file's tournament, new or resumed, and notes on the tasks that were left out."""
    board = Board.objects.select_for_update().filter(slug=spec.board).first()
    if board:
        _check_rules(spec, board)
    task_set, report = _task_set(spec, folder, board)
    board = board or create_board(spec.board, task_set, **spec.model_dump(include=RULES))
    agents = enrol(spec.agents, board.slug)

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
        tournament = schedule(board, agents, spec.rounds, time_allowed=allowed, **details)
    elif tournament.state in Tournament.LIVE:
        require_open(board)
        tournament.deadline = timezone.now() + allowed
        tournament.save(update_fields=["deadline"])
        jobs.wake(tournament.jobs.all())
    if tournament.state in Tournament.LIVE:
        _check_keys(spec)
    return tournament, report.notes() if report.added else []


def _check_rules(spec: TournamentFile, board: Board) -> None:
    if board.imported:
        raise Refused(f"board: {board} holds imported results. Name another board.")
    for key in sorted(RULES & spec.model_fields_set):
        if getattr(spec, key) != getattr(board, key):
            raise Refused(
                f"{key}: the board {board} was made with {getattr(board, key)!r}, and its rules "
                f"are fixed. Name a new board to play with {getattr(spec, key)!r}."
            )


def _check_keys(spec: TournamentFile) -> None:
    for number, agent in enumerate(spec.agents, 1):
        for endpoint in agent.endpoints:
            if endpoint.key_missing:
                raise Refused(f"agents[{number}].key_env: {endpoint.key_env} is not set.")


def _task_set(spec: TournamentFile, folder: Path, board: Board | None) -> tuple[TaskSet, Report]:
    path = folder / Path(spec.tasks).expanduser()
    if path.is_file():
        details = {"public": False} if spec.private else {}
        slug = board.task_set.slug if board else free_slug(spec.board)
        try:
            return import_tasks(
                read_rows(path.name, read_bytes(path), TASK_COLUMNS), slug, **details
            )
        except Refused as error:
            raise Refused(f"tasks: {path.name}: {error}") from None
    if spec.tasks == starter.SLUG:
        starter.install()
    task_set = TaskSet.objects.filter(slug=spec.tasks).first()
    if task_set is None:
        raise Refused(f"tasks: {spec.tasks!r} is neither a file in {folder} nor a task set.")
    if board and board.task_set != task_set:
        raise Refused(f"tasks: the board {board} plays the task set {board.task_set}.")
    if spec.private and task_set.public:
        raise Refused(f"private: the task set {task_set} is public.")
    return task_set, Report()
