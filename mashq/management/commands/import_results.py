from argparse import ArgumentParser
from typing import Any

from mashq.management.base import ArenaCommand, add_access_flags
from mashq.management.file_flags import add_file_flags, rows_of
from tournaments.files.results_file import RESULT_COLUMNS, read_results
from tournaments.files.results_import import import_results


class Command(ArenaCommand):
    help = "Add measurements recorded elsewhere, one row per answer, to an imported board."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_file_flags(parser)
        parser.add_argument("--board", required=True, metavar="SLUG", help="made if it is new")
        add_access_flags(parser)
        parser.add_argument("--hidden", action="store_true", help="keep the board from visitors")

    def handle(self, *, board: str, **options: Any) -> None:
        results = read_results(rows_of(options, RESULT_COLUMNS))
        done = import_results(results, board, public=options["public"], hide=options["hidden"])
        if done.present:
            self.stderr.write(f"Left out {done.present:,} answers that the board already has.")
        self.stdout.write(f"Added {done.answers:,} answers to the board {done.board}.")
