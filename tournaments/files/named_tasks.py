"""What the `tasks` key of a file names: a task file beside it, or a stored set."""

from pathlib import Path

from matches.models import TaskSet
from matches.tasks import starter
from roster.errors import Refused


def file_named(name: str, folder: Path) -> Path | None:
    try:
        path = folder / Path(name).expanduser()
        return path if path.is_file() else None
    except (OSError, RuntimeError):  # a name that is too long, or the ~ of no user
        return None


def set_named(name: str, folder: Path) -> TaskSet:
    """For a name that is no file in `folder`."""
    if name == starter.SLUG:
        starter.install()
    if task_set := TaskSet.objects.filter(slug=name).first():
        return task_set
    raise Refused(f"tasks: {name!r} is neither a file in {folder} nor a task set.")
