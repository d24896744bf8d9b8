"""How bad input is reported."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

_PLAINER = {"missing": "is required", "extra_forbidden": "is not a known key"}


class Refused(ValueError):
    """Input that cannot be accepted. The message names the cause, for the person who gave it."""


def describe(error: "ValidationError", prefix: str = "") -> str:
    """Name the keys at fault, as in `agents[2].url: is required`. Values may be secret."""
    faults = []
    for fault in error.errors()[:5]:
        path = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in fault["loc"])
        message = _PLAINER.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        faults.append(f"{prefix}{path}: {message}".lstrip(".: "))
    return "; ".join(faults)
