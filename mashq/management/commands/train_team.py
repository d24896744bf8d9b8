import math
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from leaderboard.standings.lookup import board_named
from mashq.management.base import ArenaCommand
from mashq.management.signals import stop_on_terminate
from mashq.python_api.progress import showing_play
from matches.boards import require_open
from matches.models import Board, Purpose
from roster.errors import Refused
from roster.keys import from_environment
from roster.models import Agent
from roster.strategies.compete.fitted import TrainingReport
from tournaments.files import tournament_file
from tournaments.files.tasks import unrated_set
from tournaments.scheduling.round_robin import eligible
from tournaments.training import tasks
from tournaments.training.course import Course, freeze, require_replaceable
from tournaments.training.stages import Trainer

MOST_TASKS = 2000


class Command(ArenaCommand):
    help = "Train teams on tasks that the board never rates. Run again, it resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        where = parser.add_mutually_exclusive_group(required=True)
        where.add_argument("file", type=Path, nargs="?", metavar="FILE.toml")
        where.add_argument("--board", metavar="SLUG", help="for a team that is already entered")
        parser.add_argument("--agent", metavar="NAME", help="default: every team in the file")
        parser.add_argument(
            "--tasks",
            metavar="FILE_OR_SET",
            help="train on these; default: set some of the board's aside for good",
        )
        parser.add_argument("--count", type=int, default=40, help="the most tasks (default: 40)")
        parser.add_argument("--budget", type=float, metavar="DOLLARS", help="pause at this spend")
        parser.add_argument(
            "--estimate", action="store_true", help="print the estimate, and change nothing"
        )

    def handle(self, *, estimate: bool, budget: float | None, **options: Any) -> None:
        if budget is not None and not 0 < budget < math.inf:
            raise Refused("--budget must be a number of dollars above 0.")
        with transaction.atomic():
            courses = _courses(**options)
            for course in courses:
                (self.stdout if estimate else self.stderr).write(_estimate(course))
            if estimate:
                transaction.set_rollback(True)
                return
            _require_keys(courses)
        stop_on_terminate()
        with showing_play() as show:
            trainer = Trainer(budget, show)
            for course in courses:
                fitted = course.train(trainer.play)
                self.stdout.write(_outcome(freeze(course.team, fitted), fitted.report))
        if trainer.spent:
            self.stdout.write(f"Its calls of known price cost ${trainer.spent:.4g}.")


def _courses(*, agent: str | None, count: int, **options: Any) -> list[Course]:
    if not tasks.FEWEST <= count <= MOST_TASKS:
        raise Refused(f"--count must be from {tasks.FEWEST} to {MOST_TASKS}.")
    if options["board"] and not agent:
        raise Refused("With --board, name the team with --agent.")
    board, agents, rounds = _field(options["file"], options["board"])
    require_open(board)
    teams = [each for each in agents if "fitted" in each.options and agent in (None, each.name)]
    if not teams:
        named = f" named {agent!r}" if agent else ""
        raise Refused(f"There is no team{named}. A team is an approved agent that plays compete.")
    for team in teams:
        require_replaceable(team)
    source = board.task_set
    if options["tasks"]:
        source, _ = unrated_set(options["tasks"], Path.cwd(), Purpose.TRAINING)
    task_ids = tasks.set_aside(board, source, count, rounds * board.tasks_per_match)
    return [Course(board, team, task_ids) for team in teams]


def _field(file: Path | None, slug: str) -> tuple[Board, list[Agent], int]:
    """The board, its agents, and the rounds for which it must keep tasks."""
    if file is None:
        board = board_named(slug)
        return board, list(eligible(board)), 1
    spec = tournament_file.TournamentFile.read(file)
    board, agents, _ = tournament_file.enter_field(spec, file.parent)
    return board, agents, spec.rounds


def _require_keys(courses: list[Course]) -> None:
    for course in courses:
        for endpoint in filter(None, [*course.team.team, course.board.judge]):
            from_environment(endpoint.key_env)


def _estimate(course: Course) -> str:
    outlay = course.estimate()
    price = "an unknown price" if outlay.usd is None else f"about ${outlay.usd:.2g}"
    judge = (
        " The judge's calls are extra, and count towards --budget." if course.board.judge else ""
    )
    return (
        f"{course.team.name}: {len(course.task_ids)} tasks, which no board will rate; about "
        f"{outlay.calls:,} calls, at {price}. Calls already made are not paid again.{judge}"
    )


def _outcome(team: Agent, report: TrainingReport) -> str:
    lines = [
        f"{team.name} is now version {team.version}, trained on {report.drafts} drafts for "
        f"{report.tasks} tasks. Cross-validated:",
        f"  difficulty, mean absolute error  {report.difficulty_error:.3f}",
        f"  own predictor, calibration error {report.calibration_error:.3f}",
    ]
    if report.mode_tasks:
        lines.append(
            f"  mode selection, accuracy         {report.mode_accuracy:.0%} "
            f"(always the better mode: {report.mode_majority:.0%})"
        )
    return "\n".join(lines)
