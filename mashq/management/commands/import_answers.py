from argparse import ArgumentParser
from typing import Any

import mashq
from mashq.management.base import ArenaCommand, add_access_flags
from mashq.management.detector_flags import add_detector_flags, detector_from
from mashq.management.file_flags import add_file_flags, column_names
from mashq.management.signals import stop_on_terminate
from matches.files.answers import RECORDED_COLUMNS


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
        add_detector_flags(parser, estimates=False)
        parser.set_defaults(detector=None)
        add_file_flags(parser, RECORDED_COLUMNS, several=True)

    def handle(self, *, board: str, **options: Any) -> None:
        stop_on_terminate()
        ranking = mashq.import_answers(
            options["file"],
            board,
            detector_from(options) if options["detector"] else None,
            columns=column_names(options, RECORDED_COLUMNS),
            notify=self.stderr.write,
            **{name: options[name] for name in ("agent", "public", "hidden", "budget", "encoding")},
        )
        self.stdout.write(f"{ranking.outcome} See them with: mashq standings --board {board}")
