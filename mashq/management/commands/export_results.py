from argparse import ArgumentParser
from typing import Any

from leaderboard.export.formats import csv_lines, json_lines
from leaderboard.export.results_file import COLUMNS, records
from leaderboard.standings.lookup import board_named
from mashq.management.base import ArenaCommand


class Command(ArenaCommand):
    help = "Print a board's measurements, from which import_results rebuilds its standings."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", required=True, metavar="SLUG")
        parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl")
        parser.add_argument(
            "--private", action="store_true", help="include a private set's task ids and answers"
        )

    def handle(self, *, board: str, format: str, private: bool, **options: Any) -> None:
        rows = records(board_named(board), private=private)
        for line in csv_lines(COLUMNS, rows) if format == "csv" else json_lines(rows):
            self.stdout.write(line)
