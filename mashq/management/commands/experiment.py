from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import orjson
from django.db import transaction

from leaderboard.experiments.report import TABLES, ExperimentReport, report_of
from leaderboard.experiments.terminal import print_estimate, print_report
from mashq.management.base import ArenaCommand, raw
from mashq.management.signals import stop_on_terminate
from mashq.python_api.progress import showing_play
from tournaments.experiments import running
from tournaments.experiments.file import ExperimentFile
from tournaments.experiments.setting_up import set_up
from tournaments.scheduling.estimates import left_to_play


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
        spec = ExperimentFile.read(file)
        with transaction.atomic():
            experiment, notes = set_up(spec, file.parent)
            parts = [left_to_play(part) for part in running.unfinished(experiment)]
            if estimate:
                transaction.set_rollback(True)
            elif running.unfinished(experiment).exists():
                spec.require_keys(experiment.design.agents)
        for note in notes:
            self.stderr.write(note)
        print_estimate(parts, raw(self.stdout if estimate else self.stderr))
        if estimate:
            return
        stop_on_terminate()
        with showing_play() as show:
            stalled = running.play(spec, experiment, show)
            running.score_again(spec, experiment, show)
        self._print(report_of(experiment), options["format"], options["table"])
        self.stderr.write(f"Its page on the site is {experiment.get_absolute_url()}")
        running.require_finished(spec, experiment, stalled)

    def _print(self, report: ExperimentReport, format: str, table: str) -> None:
        if format == "csv":
            raw(self.stdout).writelines(report.csv(table))
        elif format == "json":
            tables = {name: list(report.rows(name)) for name in TABLES}
            self.stdout.write(orjson.dumps(tables, option=orjson.OPT_INDENT_2).decode())
        else:
            print_report(report, raw(self.stdout))
