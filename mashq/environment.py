"""Reads the environment and the home folder. A bad value gives one line that names it."""

import logging
import os
import re
import secrets
from pathlib import Path
from typing import Any

import environ
from filelock import FileLock
from platformdirs import user_data_path


class Env(environ.Env):  # type: ignore[misc]
    def get_value(self, var: str, *args: Any, **options: Any) -> Any:
        try:
            return super().get_value(var, *args, **options)
        except ValueError:
            raise SystemExit(f"{var} must be a number, not {os.environ[var]!r}.") from None


def site_name() -> str:
    return " ".join(os.environ.get("MASHQ_SITE_NAME", "").split()) or "MAS-HQ Arena"


def site_url() -> str:
    url = os.environ.get("MASHQ_URL", "").rstrip("/")
    if url and not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?", url):
        raise SystemExit("MASHQ_URL must be like https://arena.example.org, with no path.")
    return url


def log_level() -> str:
    level = os.environ.get("MASHQ_LOG_LEVEL", "").upper()
    if level and level not in logging.getLevelNamesMapping():
        raise SystemExit("MASHQ_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR.")
    return level


def home() -> Path:
    """The folder that holds all of a site's state."""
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
