from argparse import ArgumentParser
from typing import Any

from leaderboard.export.formats import csv_lines, json_lines
from leaderboard.standings.lookup import board_named
from mashq.management.base import ArenaCommand
from roster.errors import Refused
from tournaments.review import labels, samples


class Command(ArenaCommand):
    help = "Print the labels of a board's sample, or the sample as a blind sheet to fill in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", required=True, metavar="SLUG")
        parser.add_argument(
            "--blank", action="store_true", help="print the sample, without agents or scores"
        )
        parser.add_argument("--format", choices=["csv", "jsonl"], default="csv")
        parser.add_argument("--private", action="store_true", help="even if its tasks are private")

    def handle(self, *, blank: bool, format: str, private: bool, **options: Any) -> None:
        board = board_named(options["board"])
        if not (board.task_set.public or private):
            raise Refused(f"The tasks of {board} are private. To print them anyway, add --private.")
        if not samples.sample_of(board).exists():
            raise Refused(f"{board} has no sample. Draw one: mashq review --board {board} --draw N")
        columns, rows = labels.table(board, blank=blank)
        for line in csv_lines(columns, rows) if format == "csv" else json_lines(rows):
            self.stdout.write(line)
