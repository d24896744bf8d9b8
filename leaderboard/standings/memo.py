"""Remembers recent results, for threads that share them."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """Keeps the `size` values used last. Threads that want one key wait for one computation.

    Unlike a method wrapped in `functools.lru_cache`, it holds no reference to its owner, so an
    outdated board's arrays are freed at once.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._lock = Lock()
        self._entries: OrderedDict[Hashable, tuple[Lock, list[Any]]] = OrderedDict()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            turn, value = self._entries.setdefault(key, (Lock(), []))
            self._entries.move_to_end(key)
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
        with turn:
            if not value:
                value.append(compute())
        result: T = value[0]
        return result

    def peek(self, key: Hashable) -> Any:
        """The value if it is there already, else None."""
        with self._lock:
            _, value = self._entries.get(key, (None, []))
        return value[0] if value else None
