from argparse import ArgumentParser
from typing import Any

from django.db import transaction

import mashq
from leaderboard.standings.lookup import board_named
from mashq.management.base import ArenaCommand
from mashq.management.detector_flags import add_detector_flags, detector_from
from mashq.management.signals import stop_on_terminate
from mashq.python_api.scoring import left_to_score, rescoring_of


class Command(ArenaCommand):
    help = "Score a board's stored answers again. No agent is called. Run again, it resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", required=True, metavar="SLUG")
        add_detector_flags(parser)
        parser.set_defaults(detector=None)
        parser.epilog = (
            "Without --detector, the board moves to today's version of its own detector. "
            "With it, the board holds that detector's scores as a second opinion."
        )
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--adopt", action="store_true", help="then rank the board by them")
        what.add_argument("--leaders", type=int, metavar="N", help="score only the best N agents")
        what.add_argument("--into", metavar="SLUG", help="put them on a closed copy of the board")

    def handle(self, *, board: str, **options: Any) -> None:
        spec = None if options["detector"] is None else detector_from(options)
        how = {name: options[name] for name in ("adopt", "leaders", "into", "budget")}
        if options["estimate"]:
            with rescoring_of(board_named(board), spec, **how) as work:
                self.stdout.write(left_to_score(work))
                transaction.set_rollback(True)
            return
        stop_on_terminate()
        self.stdout.write(mashq.rescore(board, spec, **how, notify=self.stderr.write).outcome)
