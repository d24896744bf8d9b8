from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from matches import detectors
from matches.bulk import as_json
from matches.cases import Brief, Case
from matches.files import Columns, Row, read_bytes, read_rows
from matches.judging import judge
from matches.management.base import ArenaCommand
from matches.management.progress import prepare, progress_bar
from matches.task_import import answers_of

BATCH = 32
COLUMNS = Columns(
    {
        "id": ["id"],
        "source": ["source", "passage", "text", "article", "document", "context"],
        "answer": ["answer", "summary", "response"],
        "question": ["question", "query"],
        "answers": ["answers", "reference", "references"],
    },
    required=["source", "answer"],
)


class Command(ArenaCommand):
    help = "Judge the answers in a file. Prints id, faithfulness, valid, reason and h for each."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--detector", default="default", choices=detectors.names())

    def handle(self, *, file: Path, detector: str, **options: Any) -> None:
        rows = list(read_rows(file.name, read_bytes(file), COLUMNS))
        ids = [_id(row, number) for number, row in enumerate(rows, 1)]
        cases = [case_of(row) for row in rows]
        chosen = detectors.get(detector)
        prepare(chosen)
        with progress_bar() as bar:
            for start in bar.track(range(0, len(cases), BATCH), description="Scoring batches"):
                verdicts = judge(chosen, cases[start : start + BATCH])
                for id_, v in zip(ids[start : start + BATCH], verdicts, strict=True):
                    found = {"faithfulness": v.faithfulness, "valid": v.valid, "reason": v.reason}
                    self.stdout.write(as_json({"id": id_, **found, "h": v.h}))


def _id(row: Row, number: int) -> object:
    given = row.cells.get("id")
    return given if isinstance(given, int) else row.text("id") or number


def case_of(row: Row) -> Case:
    source, question = row.text("source", required=True), row.text("question")
    brief = Brief("qa" if question else "summary", source, question, tuple(answers_of(row)))
    return Case(brief, row.text("answer"))
