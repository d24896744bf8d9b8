from argparse import ArgumentParser
from typing import Any

from mashq.management.base import ArenaCommand, board_named
from mashq.management.detector_flags import add_detector_flags, choice_of
from mashq.management.judged import failures_told
from mashq.management.progress import prepare, progress_bar
from matches.detectors import Detector
from tournaments.rescoring import rescore


class Command(ArenaCommand):
    help = "Judge a board's stored answers with another detector, into a new board."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", required=True, metavar="SLUG", help="the board to read")
        parser.add_argument("--into", required=True, metavar="SLUG", help="the board to make")
        add_detector_flags(parser, required=True)

    def handle(self, *, board: str, into: str, **options: Any) -> None:
        bar = progress_bar()
        task = bar.add_task("Scoring", total=None)

        def load(detector: Detector) -> None:
            prepare(detector)
            bar.start()  # only now, since loading draws a bar of its own

        def advance(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)

        try:
            with failures_told():
                made = rescore(board_named(board), into, choice_of(options), load, advance)
        finally:
            bar.stop()
        if made.rounds_in_play:
            self.stderr.write(f"Rounds left out because they are not over: {made.rounds_in_play}.")
        self.stdout.write(
            f"Judged {made.answers:,} answers from {made.rounds:,} rounds of {board} with "
            f"{made.board.detector}, into the closed board {made.board}."
        )
