"""A tournament file: its keys, and the board and tournament that it stands for."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from django.db import transaction
from pydantic import Field, model_validator

from matches.boards import create_board, set_hidden
from matches.files import Row
from matches.late_prices import price_earlier_answers
from matches.models import Board, TaskSet
from matches.tasks.importing import free_slug, import_tasks
from matches.tasks.sets import set_public
from roster.errors import Refused
from roster.models import RECORDED, Agent, Endpoint
from roster.protocols.urls import origin
from roster.specs import AgentSpec, EndpointSpec, enrol
from roster.submissions import names_taken
from roster.targets import price_of
from roster.wording import first_few
from tournaments.files.agent_grid import MOST_AGENTS
from tournaments.files.reader import RULES
from tournaments.files.series import SeriesFile, bring_up_to_date
from tournaments.files.tasks import file_named, import_file, set_named
from tournaments.models import Job, Tournament
from tournaments.queue import jobs, periodic, postgres


class TournamentFile(SeriesFile):
    # One is enough to join recorded answers.
    agents: list[AgentSpec] = Field(min_length=1, max_length=MOST_AGENTS)
    public: bool | None = None
    hidden: bool | None = None

    @model_validator(mode="after")
    def _one_access(self) -> Self:
        if self.public and self.private:
            raise ValueError("the tasks cannot be both public and private")
        return self


@transaction.atomic
def enter_field(
    spec: TournamentFile, folder: Path, rows: Iterable[Row] | None = None
) -> tuple[Board, list[Agent], list[str]]:
    """Store the file's board and agents. Returns them, with notes on the tasks left out."""
    # A frozen worker may hold these locks, with no other process there to take them from it.
    with periodic.repeating([postgres.evict]):
        if board := Board.objects.select_for_update().filter(slug=spec.board).first():
            jobs.lock_play(board.id)
    if board:
        _check_rules(spec, board)
    _check_names(spec)
    task_set, notes = _task_set(spec, folder, board, rows)
    if spec.private or spec.public is not None:
        set_public(task_set, bool(spec.public))
    board = board or _new_board(spec, task_set)
    if spec.hidden is not None:
        set_hidden(board, spec.hidden)
    agents = enrol(spec.agents, board.slug)
    price_earlier_answers(agents)
    return board, agents, notes


@transaction.atomic
def set_up(
    spec: TournamentFile, folder: Path, *, need_keys: bool = True, rows: Iterable[Row] | None = None
) -> tuple[Tournament, list[str]]:
    """Schedule or resume the file's tournament. Returns it, with notes on the tasks left out.

    `rows` are tasks that a program gives, in place of those that the file names.
    """
    board, agents, notes = enter_field(spec, folder, rows)
    tournament = bring_up_to_date(spec, board, agents)
    if need_keys and tournament.state in Tournament.LIVE:
        playing = tournament.jobs.exclude(state=Job.State.DONE)
        spec.require_keys(set(playing.values_list("agent__name", flat=True)))
    if tournament.budget is not None and tournament.state in Tournament.LIVE:
        unpriced = [agent.name for agent in agents if not all(map(price_of, agent.team))]
        if unpriced:
            names = first_few(unpriced)
            notes = [*notes, f"No price is known for {names}, so the budget may not hold."]
    return tournament, notes


def _new_board(spec: TournamentFile, task_set: TaskSet) -> Board:
    return create_board(
        spec.board,
        task_set,
        judge=spec.judge.endpoint() if spec.judge else None,
        detector_options=spec.detector_options,
        **spec.model_dump(include=RULES),
    )


def _check_rules(spec: TournamentFile, board: Board) -> None:
    if board.imported:
        raise Refused(f"board: {board} holds imported results. Name another board.")
    if spec.rubric is not None and spec.rubric != board.version.options.get("rubric"):
        raise Refused(f"rubric: the board {board} was made with another. Name a new board.")
    if spec.judge and board.judge:
        _update_judge(board, board.judge, spec.judge)
    # The board may have moved to another detector since the file was written.
    moved = board.versions.filter(id__lt=board.version.id, name=spec.detector).exists()
    picked = (spec.detector, board.detector) == ("default", "multilingual")
    for key in sorted(RULES & spec.model_fields_set - ({"detector"} if moved or picked else set())):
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


def _check_names(spec: TournamentFile) -> None:
    """Submitted agents play on the same boards, so a file's new agent cannot share a name."""
    entered = set(Agent.objects.filter(scope=spec.board).values_list("name", flat=True))
    new = [agent.name for agent in spec.agents if agent.name not in entered]
    if taken := names_taken(new, Agent.objects.filter(scope="")):
        raise Refused(f"agents: the name {taken[0]!r} belongs to an agent submitted on the site.")
    recorded = Agent.objects.filter(scope=spec.board, strategy=RECORDED)
    if taken := names_taken([agent.name for agent in spec.agents], recorded):
        raise Refused(f"agents: the name {taken[0]!r} belongs to recorded answers on this board.")


def _task_set(
    spec: TournamentFile, folder: Path, board: Board | None, rows: Iterable[Row] | None
) -> tuple[TaskSet, list[str]]:
    slug = board.task_set.slug if board else free_slug(spec.board)
    if rows is not None:
        task_set, report = import_tasks(rows, slug)
        return task_set, report.notes() if report.added else []
    if path := file_named(spec.tasks, folder):
        return import_file(path, slug)
    task_set = set_named(spec.tasks, folder)
    if board and board.task_set != task_set:
        raise Refused(f"tasks: the board {board} plays the task set {board.task_set}.")
    if (spec.private or spec.public is False) and task_set.public:
        raise Refused(f"private: the task set {task_set} is public.")
    return task_set, []
