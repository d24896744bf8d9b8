"""Remembers recent results, for threads that share them."""

from collections.abc import Callable, Hashable
from threading import Condition
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

T = TypeVar("T")


class Memo:
    """A cache of the `size` values used last. Threads that want one key share its computing."""

    def __init__(self, size: int) -> None:
        self._values: LRUCache[Hashable, Any] = LRUCache(size)
        self._changed = Condition()
        self._get = cached(self._values, lambda key, _: key, condition=self._changed)(_computed)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        return cast(T, self._get(key, compute))

    def __contains__(self, key: Hashable) -> bool:
        with self._changed:
            return key in self._values


def _computed(key: Hashable, compute: Callable[[], object]) -> object:
    return compute()
