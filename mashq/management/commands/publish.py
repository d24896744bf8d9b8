from argparse import ArgumentParser
from typing import Any

import mashq
from mashq.management.base import ArenaCommand


class Command(ArenaCommand):
    help = "Write a board as a static site. It holds only what a visitor may see."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", required=True, metavar="SLUG")
        parser.add_argument("folder", metavar="FOLDER")
        parser.add_argument(
            "--single-file",
            action="store_true",
            help="write one page to mail; FOLDER may then be a name such as report.html",
        )

    def handle(self, *, board: str, folder: str, single_file: bool, **options: Any) -> None:
        self.stdout.write(f"Wrote {mashq.publish(board, folder, single_file=single_file)}")
