"""A file's bytes, within a limit on their size, and those bytes as lines of text."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from roster.errors import Refused

MAX_BYTES = 1_000_000_000


def check_size(size: int, what: str, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise Refused(f"{what} is over the limit of {limit / 1e6:,.0f} MB.")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        check_size(path.stat().st_size, str(path), limit)
        return path.read_bytes()
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from None


def lines(data: bytes, encoding: str = "") -> Iterator[str]:
    """Decode any form of Unicode, or the named code page. A guess at a code page could misread."""
    try:
        yield from io.TextIOWrapper(io.BytesIO(data), _codec(data, encoding))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, data.find(error.object[: error.end]) + error.start) + 1
        raise Refused(
            f"Line {line} is not {encoding or 'UTF-8'} text. Save the file as UTF-8 (in Excel, "
            f'"CSV UTF-8" or .xlsx), or choose its encoding: in the preview, or with a flag '
            "such as --encoding cp1252."
        ) from None
    except (LookupError, UnicodeError):
        raise Refused(
            f"The file cannot be read as {encoding!r}. Name an encoding such as cp1252."
        ) from None


def _codec(data: bytes, named: str) -> str:
    """A code page would read UTF-8 without a fault, as "MÃ¼nchen". The reverse hardly happens."""
    if named and not data.isascii():
        with suppress(UnicodeDecodeError):
            data.decode()
            return "utf-8-sig"
    return named or json.detect_encoding(data)
