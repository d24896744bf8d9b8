from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from mashq.management.base import ArenaCommand, add_access_flags
from matches.files import read_bytes, read_rows
from tournaments.files.results_file import RESULT_COLUMNS, read_results
from tournaments.files.results_import import import_results


class Command(ArenaCommand):
    help = "Add measurements recorded elsewhere, one row per answer, to an imported board."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--board", required=True, metavar="SLUG", help="made if it is new")
        add_access_flags(parser)
        parser.add_argument("--hidden", action="store_true", help="keep the board from visitors")

    def handle(self, *, file: Path, board: str, **options: Any) -> None:
        results = read_results(read_rows(file.name, read_bytes(file), RESULT_COLUMNS))
        done = import_results(results, board, public=options["public"], hide=options["hidden"])
        if done.present:
            self.stderr.write(f"Left out {done.present:,} answers that the board already has.")
        self.stdout.write(f"Added {done.answers:,} answers to the board {done.board}.")
