"""One thread for slow sums, so that no request has to do them and none can pile them up."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future
from threading import Lock, Thread
from typing import Any, TypeVar

T = TypeVar("T")


class Background:
    """A queue that does the latest request first, and drops the oldest beyond its `backlog`.

    Its thread is a daemon, which `ThreadPoolExecutor`'s is not: stopping the site must not wait.
    """

    def __init__(self, backlog: int) -> None:
        self._backlog = backlog
        self._lock = Lock()
        self._waiting: OrderedDict[Hashable, tuple[Callable[[], Any], Future[Any]]] = OrderedDict()
        self._running: dict[Hashable, Future[Any]] = {}
        self._awake = False

    def run(self, key: Hashable, work: Callable[[], T], wait: float) -> T | None:
        """The result of `work`, or None if it takes over `wait` seconds or is dropped."""
        try:
            return self.submit(key, work).result(wait)
        except (TimeoutError, CancelledError):
            return None

    def submit(self, key: Hashable, work: Callable[[], T]) -> Future[T]:
        with self._lock:
            if key in self._running:
                return self._running[key]
            _, future = self._waiting.setdefault(key, (work, Future()))
            self._waiting.move_to_end(key)
            if len(self._waiting) > self._backlog:
                self._waiting.popitem(last=False)[1][1].cancel()
            if not self._awake:
                self._awake = True
                Thread(target=self._drain, name="ratings", daemon=True).start()
            return future

    def _drain(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._running, self._awake = {}, False
                    return
                key, (work, future) = self._waiting.popitem()
                self._running = {key: future}
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
