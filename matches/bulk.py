"""Plain SQL for the tables that take a row per call, where the ORM would cost most of the time."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

import orjson
from django.db import connection, models

T = TypeVar("T")
_MOST_VALUES = 999
"""Every SQLite takes so many values in one statement."""


def select(
    model: type[models.Model], columns: Sequence[str], key: str, wanted: Collection[int]
) -> list[tuple[Any, ...]]:
    """Read the rows whose `key` is among `wanted`, in no order. JSON comes as text."""
    sql = f"SELECT {_names(columns)} FROM {model._meta.db_table} WHERE {key} IN "
    rows = []
    with connection.cursor() as cursor:
        for some in _chunks(wanted, _MOST_VALUES):
            cursor.execute(sql + _marks(len(some)), some)
            rows += cursor.fetchall()
    return rows


def insert(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Insert plain values, JSON as `as_json` gives it. A row whose unique key exists is skipped."""
    # With `executemany`, each row would give up the GIL, and wait for it while the worker plays.
    for some in _chunks(rows, _MOST_VALUES // len(columns)):
        marks = ", ".join([_marks(len(columns))] * len(some))
        sql = f"INSERT INTO {model._meta.db_table} ({_names(columns)}) VALUES {marks}"
        values: list[Any] = list(chain.from_iterable(some))
        with connection.cursor() as cursor:
            cursor.execute(f"{sql} ON CONFLICT DO NOTHING", values)


def update(model: type[models.Model], column: str, rows: Iterable[tuple[object, int]]) -> None:
    """Set one column, from (value, id) pairs."""
    sql = (
        f"UPDATE {model._meta.db_table} SET {connection.ops.quote_name(column)} = %s WHERE id = %s"
    )
    with connection.cursor() as cursor:
        cursor.executemany(sql, rows)  # type: ignore[arg-type]


def as_json(value: object) -> str:
    return orjson.dumps(value).decode()


def _names(columns: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)


def _marks(count: int) -> str:
    return f"({', '.join(['%s'] * count)})"


def _chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while some := list(islice(rest, size)):
        yield some
