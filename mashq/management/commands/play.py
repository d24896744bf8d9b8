from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import mashq
from leaderboard.experiments.terminal import print_estimate
from leaderboard.export.terminal import print_standings
from mashq.management.base import ArenaCommand, raw
from mashq.management.signals import stop_on_terminate
from roster.errors import Refused


class Command(ArenaCommand):
    help = "Play a tournament file to its end and print the standings. Run again, it resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.toml")
        parser.add_argument(
            "--estimate", action="store_true", help="print what is left to play, and start nothing"
        )
        parser.add_argument(
            "--strict", action="store_true", help="fail if a call failed or a task got no answer"
        )
        parser.add_argument("--format", choices=["table", "json", "csv"], default="table")

    def handle(self, *, file: Path, estimate: bool, strict: bool, **options: Any) -> None:
        if estimate:
            print_estimate([mashq.estimate(file)], raw(self.stdout))
            return
        stop_on_terminate()
        try:
            ranking = mashq.play(file, notify=self.stderr.write)
        except mashq.Unfinished as error:
            print_standings(error.ranking.standings, options["format"], raw(self.stdout))
            raise
        print_standings(ranking.standings, options["format"], raw(self.stdout))
        if strict and ranking.failures:
            raise Refused("The tournament finished, but with the failures above.")
