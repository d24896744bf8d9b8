"""Leases on PostgreSQL: a frozen worker's locks are taken away, and an outage ends no lease."""

import logging

from django.conf import settings
from django.db import connection

log = logging.getLogger(__name__)
SESSION_NAME = "mashq-worker"
SILENT_LEASES = 5


def mark_session() -> None:
    """Let `evict` end this thread's connection. Pages and imports may think for longer."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT set_config('application_name', %s, false)", [SESSION_NAME])


def evict() -> None:
    """Roll back the transactions of workers that have fallen silent in the middle of one.

    `idle_in_transaction_session_timeout` would miss a worker that stopped within a batch of
    statements, whose session still counts as active.
    """
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND application_name = %s "
            "AND xact_start IS NOT NULL AND wait_event_type = 'Client' "
            "AND state_change < now() - make_interval(secs => %s)",
            [SESSION_NAME, SILENT_LEASES * settings.LEASE_SECONDS],
        )
        if cursor.rowcount:
            log.warning("Rolled back the transaction of a worker that had stopped in it.")


def database_just_started() -> bool:
    """After a restart, leases have run out only because nobody could renew them."""
    if connection.vendor != "postgresql":
        return False
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_postmaster_start_time() > now() - make_interval(secs => %s)",
            [settings.LEASE_SECONDS],
        )
        return bool(cursor.fetchone()[0])
