import math
from argparse import ArgumentParser
from typing import Any

from mashq.management.base import ArenaCommand, add_access_flags
from mashq.management.detector_flags import add_detector_flags, choice_of
from mashq.management.file_flags import add_file_flags, answer_rows_of
from mashq.management.progress import showing_play, stop_on_terminate
from matches.files.answers import RECORDED_COLUMNS
from roster.errors import Refused
from tournaments.files.answers_file import read_recording
from tournaments.files.answers_import import import_answers
from tournaments.worker.foreground import play_to_end, require_finished


class Command(ArenaCommand):
    help = (
        "Score answers that were recorded elsewhere, and rank their agents on a board. Reads rows "
        "of agent, source and answer, and the files of Inspect, promptfoo, RAGAS, DeepEval and "
        "OpenAI's Batch API. Run again, it resumes."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", required=True, metavar="SLUG", help="made if it is new")
        parser.add_argument("--agent", default="", metavar="NAME", help="who gave all the answers")
        add_access_flags(parser)
        parser.add_argument("--hidden", action="store_true", help="keep the board from visitors")
        parser.add_argument(
            "--budget", type=float, metavar="USD", help="the most a judge may spend"
        )
        add_detector_flags(parser)
        parser.set_defaults(detector=None)
        add_file_flags(parser, RECORDED_COLUMNS, several=True)

    def handle(self, *, board: str, budget: float | None, **options: Any) -> None:
        if budget is not None and not 0 < budget < math.inf:
            raise Refused("--budget must be a number of dollars above 0.")
        detector = choice_of(options) if options["detector"] else None
        recording = read_recording(answer_rows_of(options, RECORDED_COLUMNS))
        done = import_answers(
            recording,
            board,
            detector,
            public=options["public"],
            hide=options["hidden"],
            budget=budget,
        )
        read = ", ".join(f"{field} from {column}" for field, column in recording.columns.items())
        for note in (f"Read {read}.", *done.notes):
            self.stderr.write(note)
        if done.scoring:
            stop_on_terminate()
            with showing_play() as show:
                play_to_end(done.scoring, show)
            require_finished(done.scoring)
        self.stdout.write(
            f"Added {done.added:,} answers to the board {done.board}, scored by "
            f"{done.board.detector}. See them with: mashq standings --board {done.board}"
        )
