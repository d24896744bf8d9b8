"""The task set that every site has, so that a tournament can be played at once."""

from pathlib import Path

from matches.files import read_rows
from matches.files.tasks import TASK_COLUMNS
from matches.models import TaskSet
from matches.tasks.importing import import_tasks

SLUG = "starter"
CREDIT = "The starter set: fictional, model-written news."
FILE = Path(__file__).with_name("news.jsonl")


def install() -> None:
    if not TaskSet.objects.filter(slug=SLUG).exists():
        import_tasks(
            read_rows(FILE.name, FILE.read_bytes(), TASK_COLUMNS), SLUG, credit=CREDIT, public=True
        )
