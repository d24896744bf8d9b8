"""Brings the database up to date, at almost no cost when it already is."""

import zlib
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from filelock import FileLock


def prepare_sqlite() -> None:
    """Migrate a SQLite home whose schema is not this release's. Other databases are left alone."""
    if connection.vendor != "sqlite":
        return
    wanted = _schema_number()
    # The lock also covers a new file's switch to WAL, which no timeout protects.
    with FileLock(settings.HOME / "migrate.lock"), connection.cursor() as cursor:
        if cursor.execute("PRAGMA user_version").fetchone()[0] != wanted:
            call_command("migrate", verbosity=0, skip_checks=True)
            cursor.execute(f"PRAGMA user_version = {wanted}")


def _schema_number() -> int:
    """Stands for the installed migrations, which would take a tenth of a second to load."""
    names = sorted(
        f"{app.label}.{file.name}"
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("0*.py")
    )
    return zlib.crc32(" ".join(names).encode()) >> 1
