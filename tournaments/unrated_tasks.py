"""The task set that an experiment or a team's training names."""

import hashlib
from pathlib import Path

from matches import starter
from matches.files import read_bytes, read_rows
from matches.models import TaskSet
from matches.task_import import TASK_COLUMNS, import_tasks
from roster.errors import Refused


def task_set_named(name: str, folder: Path, purpose: str) -> tuple[TaskSet, list[str]]:
    """A file gets a private set for each content that it has, so a task taken out of it is gone."""
    path = folder / Path(name).expanduser()
    if path.is_file():
        content = read_bytes(path)
        slug = f"{purpose}-{hashlib.sha256(content).hexdigest()[:12]}"
        try:
            rows = read_rows(path.name, content, TASK_COLUMNS)
            made, report = import_tasks(rows, slug, public=False)
        except Refused as error:
            raise Refused(f"tasks: {path.name}: {error}") from None
        return made, report.notes() if report.added else []
    if name == starter.SLUG:
        starter.install()
    if task_set := TaskSet.objects.filter(slug=name).first():
        return task_set, []
    raise Refused(f"tasks: {name!r} is neither a file in {folder} nor a task set.")
