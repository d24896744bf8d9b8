"""The task set that an experiment or a team's training names."""

import hashlib
from pathlib import Path

from matches.files import read_bytes, read_rows
from matches.files.tasks import TASK_COLUMNS
from matches.models import TaskSet
from matches.tasks.importing import import_tasks
from roster.errors import Refused
from tournaments.files.named_tasks import file_named, set_named


def task_set_named(name: str, folder: Path, purpose: str) -> tuple[TaskSet, list[str]]:
    """A file gets a private set for each content that it has, so a task taken out of it is gone."""
    if path := file_named(name, folder):
        content = read_bytes(path)
        slug = f"{purpose}-{hashlib.sha256(content).hexdigest()[:12]}"
        try:
            rows = read_rows(path.name, content, TASK_COLUMNS)
            made, report = import_tasks(rows, slug, public=False)
        except Refused as error:
            raise Refused(f"tasks: {path.name}: {error}") from None
        return made, report.notes() if report.added else []
    return set_named(name, folder), []
