"""The folder that holds all of a site's state, and the secrets kept in it."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def home() -> Path:
    folder = Path(os.environ.get("MASHQ_HOME") or user_data_path("mashq")).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SystemExit(f"MASHQ_HOME: cannot make {folder}: {error.strerror}.") from None
    return folder


def secret(name: str) -> str:
    """The text of a file that only this user can read, filled at random on first use."""
    path = home() / name
    if not path.exists():
        with FileLock(home() / "secrets.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(48) + "\n")
                draft.replace(path)
    return path.read_text().strip()
