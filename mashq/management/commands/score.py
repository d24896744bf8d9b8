from argparse import ArgumentParser
from typing import Any

import mashq
from mashq.management.base import ArenaCommand
from mashq.management.detector_flags import add_detector_flags, detector_from
from mashq.management.file_flags import add_file_flags, column_names
from mashq.python_api.judged import estimate
from mashq.python_api.scoring import PRINTED, Scored, read_cases
from matches.bulk import as_json
from matches.files.answers import SCORED_COLUMNS


class Command(ArenaCommand):
    help = (
        "Judge the answers in the files that import_answers takes. Prints id, faithfulness, valid, "
        "reason and h for each, with its other columns."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_file_flags(parser, SCORED_COLUMNS, several=True)
        add_detector_flags(parser)

    def handle(self, **options: Any) -> None:
        spec, columns = detector_from(options), column_names(options, SCORED_COLUMNS)
        if options["estimate"]:
            _, cases = read_cases(options["file"], spec, columns, options["encoding"])
            self.stdout.write(estimate(spec, [case for case in cases if case]))
            return
        mashq.score(
            options["file"],
            spec,
            columns=columns,
            budget=options["budget"],
            encoding=options["encoding"],
            each=self._print,
            notify=self.stderr.write,
        )

    def _print(self, scored: Scored) -> None:
        self.stdout.write(
            as_json({**{name: getattr(scored, name) for name in PRINTED}, **scored.others})
        )
