from argparse import ArgumentParser
from typing import Any

from mashq.management.base import ArenaCommand, add_access_flags
from mashq.management.file_flags import add_file_flags, rows_of
from matches.files.tasks import TASK_COLUMNS
from matches.tasks.importing import import_tasks
from roster.wording import counted


class Command(ArenaCommand):
    help = "Add the tasks in a file to a task set, which is made if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_file_flags(parser, TASK_COLUMNS)
        parser.add_argument("--name", required=True, metavar="SLUG", help="the task set")
        add_access_flags(parser)
        parser.add_argument("--credit", help="where the tasks come from, shown beside them")

    def handle(self, *, name: str, public: bool | None, **options: Any) -> None:
        rows = rows_of(options, TASK_COLUMNS)
        details: dict[str, object] = {} if public is None else {"public": public}
        if options["credit"]:
            details["credit"] = options["credit"][:300]
        task_set, report = import_tasks(rows, name, **details)
        read = ", ".join(f"{field} from {column}" for field, column in report.columns.items())
        self.stderr.write(f"Read {read}.")
        if report.added:
            self.stderr.write(f"The new tasks: {report.contents()}.")
        for note in report.notes():
            self.stderr.write(note)
        which = f"{'public' if task_set.public else 'private'} set {task_set}"
        total = task_set.tasks.count()
        self.stdout.write(
            f"Added {counted(len(report.added), 'task')} to the {which}, which now has {total:,}."
        )
