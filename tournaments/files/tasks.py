"""What the `tasks` key of a file names: a task file beside it, or a stored set."""

import hashlib
from pathlib import Path

from matches.files import read_bytes, read_rows
from matches.files.tasks import TASK_COLUMNS
from matches.models import TaskSet
from matches.tasks import starter
from matches.tasks.importing import import_tasks
from roster.errors import Refused


def file_named(name: str, folder: Path) -> Path | None:
    try:
        path = folder / Path(name).expanduser()
        return path if path.is_file() else None
    except (OSError, RuntimeError):  # a name that is too long, or the ~ of no user
        return None


def set_named(name: str, folder: Path) -> TaskSet:
    """Return the stored set for a name that is no file in `folder`."""
    if name == starter.SLUG:
        starter.install()
    if task_set := TaskSet.objects.filter(slug=name).first():
        return task_set
    raise Refused(f"tasks: {name!r} is neither a file in {folder} nor a task set.")


def import_file(path: Path, slug: str) -> tuple[TaskSet, list[str]]:
    """Add a task file to the set `slug`. Returns the set, and notes on the rows left out."""
    try:
        task_set, report = import_tasks(read_rows(path.name, read_bytes(path), TASK_COLUMNS), slug)
    except Refused as error:
        raise Refused(f"tasks: {path.name}: {error}") from None
    return task_set, report.notes() if report.added else []


def unrated_set(name: str, folder: Path, purpose: str) -> tuple[TaskSet, list[str]]:
    """Return the tasks of an experiment or of a team's training, as `import_file` does.

    A file gets a private set for each content that it has, so a task taken out of it is gone.
    """
    if path := file_named(name, folder):
        return import_file(path, f"{purpose}-{hashlib.sha256(read_bytes(path)).hexdigest()[:12]}")
    return set_named(name, folder), []
