"""Writes for the tables that take a row per call, where model instances cost most of the time."""

from collections.abc import Iterable, Sequence

import orjson
from django.db import connection, models


def insert(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Insert plain values, JSON as `as_json` gives it. A row whose unique key exists is skipped."""
    names = ", ".join(map(connection.ops.quote_name, columns))
    marks = ", ".join(["%s"] * len(columns))
    sql = f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks}) ON CONFLICT DO NOTHING"
    with connection.cursor() as cursor:
        cursor.executemany(sql, rows)  # type: ignore[arg-type]


def update(model: type[models.Model], column: str, rows: Iterable[tuple[object, int]]) -> None:
    """Set one column, from (value, id) pairs."""
    sql = (
        f"UPDATE {model._meta.db_table} SET {connection.ops.quote_name(column)} = %s WHERE id = %s"
    )
    with connection.cursor() as cursor:
        cursor.executemany(sql, rows)  # type: ignore[arg-type]


def as_json(value: object) -> str:
    return orjson.dumps(value).decode()
