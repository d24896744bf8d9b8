"""A note's details, of any shape, as rows that a page can show."""

from collections.abc import Iterator, Mapping
from itertools import islice

from leaderboard.templatetags.figures import UNKNOWN, amount

MOST_ROWS = 40


def detail_rows(details: Mapping[str, object]) -> list[tuple[str, str]]:
    return list(islice(_rows(details), MOST_ROWS))


def _rows(details: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """A list of records, such as the alternatives that were weighed, gets a row for each."""
    for key, value in details.items():
        if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            yield from ((f"{_name(key)} {n}", _written(each)) for n, each in enumerate(value, 1))
        else:
            yield _name(key), _written(value)


def _name(key: str) -> str:
    return key.replace("_", " ")


def _written(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return amount(value)
        case dict():
            # Sorted, because PostgreSQL does not keep the order of a JSON object's keys.
            return " · ".join(f"{_name(key)} {_written(value[key])}" for key in sorted(value))
        case list():
            return ", ".join(map(_written, value)) or "none"
    return UNKNOWN if value is None else str(value)
