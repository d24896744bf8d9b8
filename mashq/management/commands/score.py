from argparse import ArgumentParser
from typing import Any

from mashq.management.base import ArenaCommand
from mashq.management.detector_flags import add_detector_flags, choice_of
from mashq.management.file_flags import add_file_flags, answer_rows_of
from mashq.management.judged import judged
from matches.bulk import as_json
from matches.files import Row
from matches.files.answers import ANSWER_COLUMNS, case_of, other_cells

UNMARKED = {"faithfulness": None, "valid": None, "reason": "The judge gave no marks.", "h": None}


class Command(ArenaCommand):
    help = (
        "Judge the answers in the files that import_answers takes. Prints id, faithfulness, valid, "
        "reason and h for each, with its other columns."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_file_flags(parser, ANSWER_COLUMNS, several=True)
        add_detector_flags(parser)

    def handle(self, **options: Any) -> None:
        choice = choice_of(options)
        choice.detector()  # so that bad flags are named before the file is read
        rows = list(answer_rows_of(options, ANSWER_COLUMNS))
        ids = [_id(row, number) for number, row in enumerate(rows, 1)]
        cases = [case_of(row, needs_answers=choice.needs_answers) for row in rows]
        for id_, row, v in zip(ids, rows, judged(choice, cases, self.stderr.write), strict=True):
            found = {key: getattr(v, key) for key in UNMARKED} if v else UNMARKED
            self.stdout.write(as_json({"id": id_} | found | other_cells(row, "id", *found)))


def _id(row: Row, number: int) -> object:
    given = row.cells.get("id")
    writable = isinstance(given, int) and -(2**63) <= given < 2**64
    return given if writable else row.text("id") or number
