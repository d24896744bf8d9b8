from argparse import ArgumentParser
from typing import Any

from leaderboard.standings.lookup import board_named
from mashq.management.base import ArenaCommand
from mashq.management.file_flags import add_file_flags, rows_of
from matches.files.labels import LABEL_COLUMNS
from tournaments.review.labels import import_labels


class Command(ArenaCommand):
    help = (
        "Add labels to a board's sample. Each row has the id that export_labels gave, a label "
        "(1 for faithful, 0 for not, or unsure), and may have a reviewer."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_file_flags(parser, LABEL_COLUMNS)
        parser.add_argument("--board", required=True, metavar="SLUG")
        parser.add_argument("--reviewer", default="", metavar="NAME", help="if a row names nobody")

    def handle(self, *, board: str, reviewer: str, **options: Any) -> None:
        rows = rows_of(options, LABEL_COLUMNS)
        self.stdout.write(str(import_labels(board_named(board), rows, reviewer, None)))
