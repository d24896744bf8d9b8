from typing import Any

from django.core.management.base import CommandParser

from leaderboard.analysis.detectors import with_scores
from leaderboard.analysis.variants import GROUP_BY
from leaderboard.export.terminal import FORMATS, print_standings, print_variants
from leaderboard.standings.past import milestone
from leaderboard.standings.query import PRICES, SYSTEMS, StandingsQuery
from leaderboard.standings.table import standings
from mashq.management.base import ArenaCommand, board_named
from matches.models import Board


class Command(ArenaCommand):
    help = "Print a board's leaderboard at any weights."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--board", required=True, metavar="SLUG")
        parser.add_argument("--alpha", help="weight of factuality (default: the board's)")
        parser.add_argument("--beta", help="weight of cost (default: the board's)")
        parser.add_argument(
            "--cost", choices=list(Board.COSTS), help="what P is made of (default: the board's)"
        )
        parser.add_argument("--system", choices=SYSTEMS, default="elo")
        parser.add_argument(
            "--prices", choices=PRICES, help="for dollars (default: stored, from when it played)"
        )
        parser.add_argument("--group-by", choices=GROUP_BY, help="print one line for each")
        parser.add_argument("--format", choices=FORMATS, default="table")
        parser.add_argument("--unverified", action="store_true", help="rank provisional agents too")
        parser.add_argument("--retired", action="store_true", help="list retired agents too")
        parser.add_argument(
            "--scores", default="", metavar="ID|NAME", help="by a second detector that it holds"
        )
        parser.add_argument("--as-of", metavar="ID", help="at the end of that finished tournament")

    def handle(self, *args: Any, **options: Any) -> None:
        board = with_scores(board_named(options["board"]), options["scores"])
        as_of = None if options["as_of"] is None else milestone(board, options["as_of"])
        query = StandingsQuery.from_params(board, options)
        if by := options["group_by"]:
            table = standings(board, query, wait=None, as_of=as_of)
            print_variants(board, table, by, options["format"], self.stdout)
        else:
            print_standings(board, query, options["format"], self.stdout, as_of)
