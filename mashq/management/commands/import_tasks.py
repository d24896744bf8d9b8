from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from mashq.management.base import ArenaCommand, add_access_flags
from matches.files import read_bytes, read_rows
from matches.files.tasks import TASK_COLUMNS
from matches.tasks.importing import import_tasks


class Command(ArenaCommand):
    help = "Add the tasks in a file to a task set, which is made if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--name", required=True, metavar="SLUG", help="the task set")
        add_access_flags(parser)
        parser.add_argument("--credit", help="where the tasks come from, shown beside them")
        for field in TASK_COLUMNS.names:
            parser.add_argument(f"--{field}-column", metavar="NAME", help=f"the {field} column")

    def handle(self, *, file: Path, name: str, public: bool | None, **options: Any) -> None:
        chosen = {f: column for f in TASK_COLUMNS.names if (column := options[f"{f}_column"])}
        rows = read_rows(file.name, read_bytes(file), TASK_COLUMNS.renamed(chosen))
        details: dict[str, object] = {} if public is None else {"public": public}
        if options["credit"]:
            details["credit"] = options["credit"][:300]
        task_set, report = import_tasks(rows, name, **details)
        for note in report.notes():
            self.stderr.write(note)
        which = f"{'public' if task_set.public else 'private'} set {task_set}"
        total = task_set.tasks.count()
        self.stdout.write(
            f"Added {len(report.added):,} tasks to the {which}, which now has {total:,}."
        )
