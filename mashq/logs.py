"""Logs on standard error: plain for a person, or one JSON object a line for a collector."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

FIELDS = ("job", "attempt", "tournament", "status_code")
"""The extras that are kept. Libraries add others that hold whole requests and messages."""


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            **{name: getattr(record, name) for name in FIELDS if hasattr(record, name)},
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def configuration(*, as_json: bool, level: str) -> dict[str, Any]:
    """`level` is that of our own loggers."""
    plain = {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}
    ours = ("mashq", "leaderboard", "tournaments", "matches", "roster")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"line": {"()": f"{__name__}.JsonFormatter"} if as_json else plain},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "django": {"handlers": [], "level": "ERROR"},
            **{name: {"level": level} for name in ours},
        },
    }
