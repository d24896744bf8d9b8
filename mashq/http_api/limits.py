"""How often one client may ask."""

import time
from collections import Counter
from threading import Lock

from django.http import HttpRequest
from ninja.throttling import BaseThrottle

WINDOW_SECONDS = 60


class PerMinute(BaseThrottle):
    """Counts by token owner, or else by address, in this process's memory.

    Ninja's own throttles rewrite a list of every recent request in the cache, here a file.
    """

    def __init__(self, most: int) -> None:
        self.most = most
        self._lock = Lock()
        self._window = 0.0
        self._counts: Counter[object] = Counter()

    def allow_request(self, request: HttpRequest) -> bool:
        client = getattr(request, "auth", None) or self.get_ident(request)
        with self._lock:
            window = time.monotonic() // WINDOW_SECONDS
            if window != self._window:
                self._window, self._counts = window, Counter()
            self._counts[client] += 1
            return self._counts[client] <= self.most

    def wait(self) -> float:
        return WINDOW_SECONDS - time.monotonic() % WINDOW_SECONDS


EXPORTS = PerMinute(120)
WITH_TOKEN = PerMinute(1_200)
