"""Reading settings from the environment, so that a bad value gives one line that names it."""

import logging
import os
import re
from typing import Any

import environ


class Env(environ.Env):  # type: ignore[misc]
    def get_value(self, var: str, *args: Any, **options: Any) -> Any:
        try:
            return super().get_value(var, *args, **options)
        except ValueError:
            raise SystemExit(f"{var} must be a number, not {os.environ[var]!r}.") from None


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
