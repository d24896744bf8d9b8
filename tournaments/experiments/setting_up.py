"""Stores an experiment, and makes the boards, rounds and runs that it still lacks."""

import secrets
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from matches.boards import create_board
from matches.models import Board, Purpose, Round, Task, TaskSet
from matches.rounds import fresh_tasks, practice_tasks, trained_on
from roster.errors import Refused
from roster.models import Agent, Endpoint
from roster.specs import enrol, with_training
from roster.versions import Definition
from tournaments.experiments.design import Design
from tournaments.experiments.file import ExperimentFile
from tournaments.experiments.plan import Plan, Stage, deal, stage_identity
from tournaments.files.reader import RULES, BoardRules
from tournaments.files.tasks import unrated_set
from tournaments.models import Experiment, Tournament
from tournaments.scheduling.round_robin import eligible, enter


@transaction.atomic
def set_up(spec: ExperimentFile, folder: Path) -> tuple[Experiment, list[str]]:
    """Store the file's experiment, starting nothing. Returns it, with notes on tasks left out."""
    _, second_version = (_version(spec, key) for key in ("detector", "second_detector"))
    task_set, notes = unrated_set(spec.tasks, folder, "experiment")
    spec, spent = _with_trained_teams(spec, task_set)
    boards = _Boards(spec, task_set, spent)
    plan = Plan(spec, boards.slug_for)
    design = Design(
        agents=[agent.name for agent in spec.agents],
        conditions=plan.conditions,
        trials=spec.rounds,
        second_version=second_version,
        earlier_boards=sorted(boards.earlier),
        **spec.model_dump(include=set(Design.model_fields) - {"agents"}),
    )
    facts = {"name": spec.name, "private": spec.private, "task_set": task_set}
    experiment, _ = Experiment.objects.update_or_create(
        slug=spec.board, defaults=facts | {"stored_design": design.model_dump()}
    )
    for slug, stage in plan.stages.items():
        board = _board(spec, slug, stage, task_set)
        _enter_trials(board, stage, boards.hands(board))
    return experiment, notes


class _Boards:
    """Finds the board on which a stage has played, by what that board holds."""

    def __init__(self, spec: ExperimentFile, task_set: TaskSet, spent: set[int]) -> None:
        self._spec, self._spent = spec, spent
        self._hands: dict[str, list[list[int]]] = {}
        before = Experiment.objects.select_for_update().filter(slug=spec.board).first()
        self.earlier = {*before.design.boards, *before.design.earlier_boards} if before else set()
        agents: dict[str, dict[str, Definition]] = defaultdict(dict)
        stored = Agent.objects.filter(scope__in=self.earlier).prefetch_related("members__endpoint")
        for agent in stored.order_by("version"):
            agents[agent.scope][agent.name] = Definition.of(agent)
        self._played: dict[Hashable, list[Board]] = defaultdict(list)
        for board in task_set.boards.filter(slug__in=self.earlier).order_by("-id"):
            rules = BoardRules(**{key: getattr(board, key) for key in RULES})
            self._played[stage_identity(rules, agents[board.slug])].append(board)

    def slug_for(self, stage: Stage) -> str:
        board = next(filter(self._fits, self._played[stage.identity]), None)
        return board.slug if board else f"experiment-{secrets.token_hex(12)}"

    def hands(self, board: Board) -> list[list[int]]:
        if board.kind not in self._hands:
            spec, pool = self._spec, _pool(self._spec, board, self._spent)
            self._hands[board.kind] = deal(pool, spec.rounds, board.tasks_per_match, spec.seed)
        return self._hands[board.kind]

    def _fits(self, board: Board) -> bool:
        """A board fits if it has the file's judge, and its trials have the tasks dealt today."""
        wanted = self._spec.choice(self._spec.detector)
        if (str(board.judge), board.version.options) != (str(wanted.judge), wanted.options):
            return False
        dealt = dict(board.rounds.values_list("name", "task_ids"))
        return all(dealt.get(str(n), hand) == hand for n, hand in enumerate(self.hands(board), 1))


def _with_trained_teams(spec: ExperimentFile, task_set: TaskSet) -> tuple[ExperimentFile, set[int]]:
    """Give teams what they learnt on the board `trained_on`. Also returns the tasks used for it."""
    if not spec.trained_on:
        return spec, set()
    board = Board.objects.filter(slug=spec.trained_on).first()
    if board is None:
        raise Refused(f"trained_on: there is no board {spec.trained_on!r}. Run train_team first.")
    # One in auto mode comes first, since only such a team has trained its selector.
    known = sorted(eligible(board), key=lambda agent: agent.options.get("mode") != "auto")
    agents = [with_training(agent, known) for agent in spec.agents]
    if untrained := [
        agent.name for agent in agents if agent.team and not agent.options.get("fitted", True)
    ]:
        raise Refused(f"trained_on: no trained team on {board} has the members of {untrained[0]}.")
    return spec.model_copy(update={"agents": agents}), set(trained_on(board, task_set))


def _version(spec: ExperimentFile, key: str) -> str:
    name = getattr(spec, key)
    if key == "second_detector" and not name:
        return ""
    try:
        return f"{name} {spec.choice(name).detector().version}"
    except Refused as error:
        raise Refused(f"{key}: {error}") from None


def _board(spec: ExperimentFile, slug: str, stage: Stage, task_set: TaskSet) -> Board:
    """The board is closed from the start, so that no other tournament is ever put on it."""
    choice = spec.choice(spec.detector)
    if board := Board.objects.filter(slug=slug).first():
        if spec.judge and board.judge:
            Endpoint.objects.filter(id=board.judge.id).update(**spec.judge.model_dump())
        return board
    judging: dict[str, Any] = {"judge": choice.judge, "detector_options": choice.options}
    rules = stage.rules.model_dump()
    return create_board(
        slug, task_set, purpose=Purpose.EXPERIMENT, hidden=True, closed=True, **judging, **rules
    )


def _pool(spec: ExperimentFile, board: Board, spent: set[int]) -> list[int]:
    pool = sorted({*fresh_tasks(board), *practice_tasks(board)} - spent)
    if len(pool) < board.tasks_per_match:
        raise Refused(f"tasks_per_match: {spec.tasks} has {len(pool)} tasks of kind {board.kind}.")
    if spec.choice(spec.second_detector).needs_answers:
        bare = Task.objects.filter(task_set=board.task_set, answers=[]).values_list("id", flat=True)
        if board.kind == "summary" or not set(bare).isdisjoint(pool):
            raise Refused("second_detector: it needs a question with answers in every task.")
    return pool


def _enter_trials(board: Board, stage: Stage, hands: list[list[int]]) -> None:
    """A round is named by its trial's number. New ones wait, paused, for their turn to play."""
    agents = enrol(stage.agents, board.slug)
    wanted = {str(number): hand for number, hand in enumerate(hands, 1)}
    board.rounds.filter(over=False).exclude(name__in=wanted).delete()
    present = set(board.rounds.values_list("name", flat=True))
    rounds = Round.objects.bulk_create(
        Round(board=board, name=name, task_ids=hand, purpose=Purpose.EXPERIMENT)
        for name, hand in wanted.items()
        if name not in present
    )
    if rounds:
        now = timezone.now()
        tournament = board.tournaments.create(
            name=" v ".join(agent.name for agent in agents)[:100],
            purpose=Purpose.EXPERIMENT,
            state=Tournament.State.PAUSED,
            paused=now,
            deadline=now,
        )
        enter(tournament, rounds, agents)
