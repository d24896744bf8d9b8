"""A file's bytes as lines of text."""

import io
import json
from collections.abc import Iterator

from roster.errors import Refused


def lines(data: bytes) -> Iterator[str]:
    """Unicode in any of its forms. Code pages cannot be told apart, so a guess could misread."""
    try:
        yield from io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, data.find(error.object[: error.end]) + error.start) + 1
        raise Refused(
            f"Line {line} is not UTF-8 text. Save the file as UTF-8; in Excel, choose "
            f'"CSV UTF-8" or .xlsx.'
        ) from None
