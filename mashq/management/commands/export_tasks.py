from argparse import ArgumentParser
from typing import Any

from mashq.management.base import ArenaCommand
from matches.bulk import as_json
from matches.models import TaskSet
from roster.errors import Refused

FIELDS = ("question", "answers", "unanswerable", "domain", "difficulty")


class Command(ArenaCommand):
    help = "Print a task set as JSON Lines, without its withdrawn tasks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--private", action="store_true", help="print it even if it is private")

    def handle(self, *, slug: str, private: bool, **options: Any) -> None:
        task_set = TaskSet.objects.filter(slug=slug).first()
        if task_set is None:
            known = ", ".join(TaskSet.objects.order_by("slug").values_list("slug", flat=True))
            raise Refused(f"There is no task set {slug!r}. Task sets: {known or 'none yet'}.")
        if not (task_set.public or private):
            raise Refused(f"The task set {slug} is private. To print it anyway, add --private.")
        tasks = task_set.tasks.filter(withdrawn=False).order_by("id")
        for task in tasks.iterator():
            present = {name: value for name in FIELDS if (value := getattr(task, name))}
            text = task.chunk_texts or task.text
            self.stdout.write(as_json({"id": task.key, "text": text, **present}))
