"""Detectors score how faithful an answer is to its source."""

from collections.abc import Callable
from functools import cache

from matches.detectors.base import Detector, Progress
from matches.detectors.blend import Blend
from matches.detectors.entailment import Entailment

__all__ = ["Detector", "Progress", "get", "names"]

_MAKERS: dict[str, Callable[[], Detector]] = {
    "default": lambda: Blend("default", Entailment()),
    "lexical": lambda: Blend("lexical"),
}


def names() -> list[str]:
    return list(_MAKERS)


@cache
def get(name: str) -> Detector:
    """The detector of that name, with no model loaded yet."""
    if name not in _MAKERS:
        raise ValueError(f"There is no detector {name!r}. Choose from: {', '.join(names())}.")
    return _MAKERS[name]()
