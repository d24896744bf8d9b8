from contextlib import ExitStack
from typing import Any

from django.core.management.commands import migrate
from django.db import connection, transaction


class Command(migrate.Command):
    """Commits each migration together with the record of it.

    Django records one that makes tables after it has committed, so an interruption between the
    two would leave tables that every later start tries to make again.
    """

    def handle(self, *args: Any, **options: Any) -> None:
        with ExitStack() as self._applying:
            super().handle(*args, **options)

    def migration_progress_callback(
        self, action: str, migration: Any = None, fake: bool = False
    ) -> None:
        if action == "apply_start" and migration.atomic:
            # SQLite cannot switch its checks off once a transaction has begun.
            self._applying.enter_context(connection.constraint_checks_disabled())
            self._applying.enter_context(transaction.atomic())
        elif action == "apply_success":
            self._applying.close()
        super().migration_progress_callback(action, migration, fake)
