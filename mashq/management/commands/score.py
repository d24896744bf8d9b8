from argparse import ArgumentParser
from typing import Any

from mashq.management.base import ArenaCommand
from mashq.management.detector_flags import add_detector_flags, choice_of
from mashq.management.file_flags import add_file_flags, rows_of
from mashq.management.judged import judged
from matches.bulk import as_json
from matches.files import Row
from matches.files.answers import ANSWER_COLUMNS, case_of

UNMARKED = {"faithfulness": None, "valid": None, "reason": "The judge gave no marks.", "h": None}


class Command(ArenaCommand):
    help = "Judge the answers in a file. Prints id, faithfulness, valid, reason and h for each."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_file_flags(parser, ANSWER_COLUMNS)
        add_detector_flags(parser)

    def handle(self, **options: Any) -> None:
        choice = choice_of(options)
        choice.detector()  # so that bad flags are named before the file is read
        rows = list(rows_of(options, ANSWER_COLUMNS))
        ids = [_id(row, number) for number, row in enumerate(rows, 1)]
        cases = [case_of(row, needs_answers=choice.needs_answers) for row in rows]
        for id_, v in zip(ids, judged(choice, cases, self.stderr.write), strict=True):
            found = {key: getattr(v, key) for key in UNMARKED} if v else UNMARKED
            self.stdout.write(as_json({"id": id_, **found}))


def _id(row: Row, number: int) -> object:
    given = row.cells.get("id")
    writable = isinstance(given, int) and -(2**63) <= given < 2**64
    return given if writable else row.text("id") or number
