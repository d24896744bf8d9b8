from typing import Any

from django.core.management.base import CommandParser

import mashq
from leaderboard.analysis.variants import GROUP_BY
from leaderboard.export.terminal import FORMATS, print_standings, print_variants
from leaderboard.standings.lookup import board_named
from leaderboard.standings.query import PRICES, SYSTEMS
from mashq.management.base import ArenaCommand, add_weight_flags, raw

ASKED = ("alpha", "beta", "cost", "system", "prices", "unverified", "retired", "scores", "as_of")


class Command(ArenaCommand):
    help = "Print a board's leaderboard at any weights."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--board", required=True, metavar="SLUG")
        add_weight_flags(parser)
        parser.add_argument("--system", choices=SYSTEMS, default="elo")
        parser.add_argument(
            "--prices", choices=PRICES, help="for dollars (default: stored, from when it played)"
        )
        parser.add_argument("--group-by", choices=GROUP_BY, help="print one line for each")
        parser.add_argument("--format", choices=FORMATS, default="table")
        parser.add_argument("--unverified", action="store_true", help="rank provisional agents too")
        parser.add_argument("--retired", action="store_true", help="list retired agents too")
        parser.add_argument("--as-of", metavar="ID", help="at the end of that finished tournament")

    def handle(self, *, board: str, format: str, **options: Any) -> None:
        table = mashq.standings(board, **{name: options[name] for name in ASKED}).standings
        if by := options["group_by"]:
            print_variants(board_named(board), table, by, format, raw(self.stdout))
        else:
            print_standings(table, format, raw(self.stdout))
