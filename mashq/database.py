"""Brings the database up to date, at almost no cost when it already is."""

import zlib
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from filelock import FileLock

from roster.errors import Refused


def prepare(*, migrate: bool = False) -> None:
    """Make the database ready, or raise `Refused` if this process cannot use it.

    One that other processes may be using is migrated only on request.
    """
    if connection.vendor == "sqlite":
        try:
            _migrate_sqlite()
        except OperationalError as error:
            raise Refused(failure(error)) from None
        return
    from mashq import site_keys

    if migrate:
        _connect()
        call_command("migrate", verbosity=0, skip_checks=True)
    require_migrated()
    site_keys.require_same()


def failure(error: OperationalError) -> str:
    """Put in one line what went wrong, which is most often a full disk."""
    return f"The database failed: {' '.join(str(error).split())}. Check its disk and its server."


def require_migrated() -> None:
    from django.db.migrations.executor import MigrationExecutor

    _connect()
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise Refused("The database is not up to date. Run `mashq migrate`.")


def _connect() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise Refused(f"Cannot reach DATABASE_URL: {' '.join(str(error).split())}") from None


def _migrate_sqlite() -> None:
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
