"""Whole responses, kept to be sent again."""

import gzip
import time
from collections import OrderedDict
from hashlib import blake2b
from threading import Lock

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import re_accepts_gzip
from django.utils.cache import get_conditional_response, patch_vary_headers

Key = tuple[str, ...]
Stamps = list[tuple[object, ...]]

# For what changes without a stamp, such as a tournament's progress.
MAX_AGE_SECONDS = 1.5
MAX_BYTES = 32 * 2**20
_OVERHEAD_BYTES = 2048


class Copy:
    """`stamps` were read after the moment `begun`, and before anything that `response` shows."""

    def __init__(self, response: HttpResponse, stamps: Stamps, begun: float) -> None:
        self._stamps, self._begun, self._made = stamps, begun, time.monotonic()
        self._plain = response.content
        self._zipped = gzip.compress(self._plain, compresslevel=3, mtime=0)
        self.size = len(self._plain) + len(self._zipped) + _OVERHEAD_BYTES
        # The headers count, or a browser would take one fragment's HX-Push-Url for another's.
        digest = blake2b(response.serialize(), digest_size=12).hexdigest()
        response["ETag"] = f'W/"{digest}"'
        response.setdefault("Cache-Control", "no-cache")
        patch_vary_headers(response, ["Cookie", "Accept-Encoding"])
        self._headers = dict(response.headers)

    def serves(self, stamps: Stamps, arrived: float) -> bool:
        """One that was begun after a request arrived is new enough for it, whatever its stamps."""
        current = stamps == self._stamps and arrived - self._made < MAX_AGE_SECONDS
        return current or self._begun > arrived

    def response(self, request: HttpRequest) -> HttpResponseBase:
        zipped = re_accepts_gzip.search(request.META.get("HTTP_ACCEPT_ENCODING", ""))
        body = self._zipped if zipped else self._plain
        response = HttpResponse(body, headers=self._headers)
        response["Content-Length"] = len(body)
        if zipped:
            response["Content-Encoding"] = "gzip"
        return get_conditional_response(request, response["ETag"], response=response) or response


class Copies:
    """Keeps those used last, up to `MAX_BYTES`."""

    def __init__(self) -> None:
        self.size = 0
        self._lock = Lock()
        self._kept: OrderedDict[Key, Copy] = OrderedDict()

    def get(self, key: Key) -> Copy | None:
        with self._lock:
            if copy := self._kept.get(key):
                self._kept.move_to_end(key)
            return copy

    def put(self, key: Key, copy: Copy) -> None:
        with self._lock:
            if old := self._kept.pop(key, None):
                self.size -= _size(key, old)
            self._kept[key] = copy
            self.size += _size(key, copy)
            while self.size > MAX_BYTES:
                self.size -= _size(*self._kept.popitem(last=False))


def _size(key: Key, copy: Copy) -> int:
    """The key counts twice, since a header of the response may repeat the URL."""
    return copy.size + 2 * sum(map(len, key))
