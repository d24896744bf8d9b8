from argparse import ArgumentParser
from pathlib import Path
from typing import IO, Any

import orjson
from django.core.management.base import OutputWrapper
from django.db import transaction

from leaderboard.experiments.report import TABLES, ExperimentReport, report_of
from leaderboard.experiments.terminal import print_estimate, print_report
from mashq.management.base import ArenaCommand
from mashq.management.judged import failures_told
from mashq.management.progress import prepare, progress_bar
from roster.errors import Refused
from tournaments.experiments import running
from tournaments.experiments.file import ExperimentFile, load
from tournaments.experiments.second_scores import score_again, unscored
from tournaments.experiments.setting_up import set_up
from tournaments.models import Experiment, Tournament
from tournaments.worker.foreground import stop_on_terminate, watching
from tournaments.worker.loop import work


class Command(ArenaCommand):
    help = "Repeat a match over seeded trials and varied settings. Run again, it resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.toml")
        parser.add_argument(
            "--estimate", action="store_true", help="print what is left to play, and start nothing"
        )
        parser.add_argument("--format", choices=["table", "json", "csv"], default="table")
        parser.add_argument(
            "--table", choices=list(TABLES), default="agents", help="which to print as CSV"
        )

    def handle(self, *, file: Path, estimate: bool, **options: Any) -> None:
        spec = load(file)
        with transaction.atomic():
            experiment, notes = set_up(spec, file.parent)
            parts = running.estimates(experiment)
            if estimate:
                transaction.set_rollback(True)
            elif running.unfinished(experiment).exists():
                running.require_keys(spec)
        for note in notes:
            self.stderr.write(note)
        print_estimate(parts, _file(self.stdout if estimate else self.stderr))
        if estimate:
            return
        stop_on_terminate()
        stalled = _play(spec, experiment, self.stderr)
        _score_again(spec, experiment)
        self._print(report_of(experiment), options["format"], options["table"])
        self.stderr.write(f"Its page on the site is {experiment.get_absolute_url()}")
        _require_finished(spec, experiment, stalled)

    def _print(self, report: ExperimentReport, format: str, table: str) -> None:
        if format == "csv":
            _file(self.stdout).writelines(report.csv(table))
        elif format == "json":
            tables = {name: list(report.rows(name)) for name in TABLES}
            self.stdout.write(orjson.dumps(tables, option=orjson.OPT_INDENT_2).decode())
        else:
            print_report(report, _file(self.stdout))


def _file(wrapper: OutputWrapper) -> IO[str]:
    """Django's wrapper would end every piece with a newline."""
    file: IO[str] = wrapper._out
    return file


def _play(spec: ExperimentFile, experiment: Experiment, log: OutputWrapper) -> dict[str, str]:
    """Returns why each stalled agent is so. One holds up only its own matches."""
    stalled: dict[str, str] = {}
    parts = list(running.unfinished(experiment))
    for number, part in enumerate(parts, 1):
        left = None if spec.budget is None else spec.budget - running.spent(experiment)
        if left is not None and left <= 0:
            break
        if not part.jobs.filter(agent__name__in=stalled).exists():
            log.write(f"Part {number} of {len(parts)}: {part}")
            with running.in_play(part, spec.deadline_hours, left):
                _work_on(part)
            stalled |= running.stalls(part)
    return stalled


def _work_on(part: Tournament) -> None:
    with watching(part) as watch:
        work(until=lambda: not watch().playing, tournament_id=part.id)


def _score_again(spec: ExperimentFile, experiment: Experiment) -> None:
    design = experiment.design
    if not design.second_detector or not (total := unscored(design).count()):
        return
    detector = spec.choice(design.second_detector).detector()
    with failures_told():
        prepare(detector)
        with progress_bar() as bar:
            task = bar.add_task(f"Scoring runs with {detector.name}", total=total)
            for _ in score_again(design, detector):
                bar.advance(task)


def _require_finished(
    spec: ExperimentFile, experiment: Experiment, stalled: dict[str, str]
) -> None:
    if not running.unfinished(experiment).exists():
        return
    lines = [f"{name} is stalled: {why}" for name, why in stalled.items()]
    if spec.budget is not None and running.spent(experiment) >= spec.budget:
        lines.append(f"It has spent its budget of ${spec.budget:g}. Raise it to go on.")
    raise Refused("\n".join([*lines, "It is unfinished. Run this command again to resume."]))
