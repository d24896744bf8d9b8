"""Keeps a board's pages for anonymous visitors, and sends them again while they are current."""

import gzip
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import blake2b
from threading import Event, Lock

from cachetools import LRUCache
from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import re_accepts_gzip
from django.utils.cache import get_conditional_response, patch_vary_headers

from matches.models import Board

Key = tuple[str, ...]
Stamps = list[tuple[object, ...]]

# This bounds the age of what changes without a stamp, such as a tournament's progress.
MAX_AGE_SECONDS = 1.5
MAX_BYTES = 32 * 2**20
# Identical requests wait this long for the first of them, and then go on without it.
WAIT_SECONDS = 5

_BOARD_PATH = re.compile(r"/\Z|(?:/api/v1)?/boards/([-\w]+)/", re.ASCII)
_KEYED = ("Host", "HX-Request", "HX-Trigger", "HX-Current-URL")
_KEYED_META = ("QUERY_STRING", *(f"HTTP_{name.upper().replace('-', '_')}" for name in _KEYED))
_MAY_VARY = {"", "cookie", "authorization", "accept-encoding", *map(str.lower, _KEYED)}
# Building this query with the ORM would take longer than the rest of a cached request.
_STAMPS = f"SELECT stamp FROM {Board._meta.db_table} WHERE NOT hidden AND %s IN ('', slug)"


class CachedPage:
    """A response, all of which was read after the moment `begun` and after `stamps` were."""

    def __init__(self, key: Key, response: HttpResponse, stamps: Stamps, begun: float) -> None:
        self._stamps, self._begun, self._made = stamps, begun, time.monotonic()
        self._plain = response.content
        self._zipped = gzip.compress(self._plain, compresslevel=3, mtime=0)
        # The key counts twice, since a header of the response may repeat the URL.
        self.size = len(self._plain) + len(self._zipped) + 2 * sum(map(len, key)) + 2048
        # The headers count, or a browser would take one fragment's HX-Push-Url for another's.
        response["ETag"] = f'W/"{blake2b(response.serialize(), digest_size=12).hexdigest()}"'
        response.setdefault("Cache-Control", "no-cache")
        patch_vary_headers(response, ["Cookie", "Accept-Encoding"])
        self._headers = dict(response.headers)

    def serves(self, stamps: Stamps, arrived: float) -> bool:
        """A page begun after a request arrived is new enough for it, whatever its stamps."""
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


@dataclass
class _InProgress:
    begun: float = field(default_factory=time.monotonic)
    ended: Event = field(default_factory=Event)
    cached: bool = False


class Middleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response
        self._lock = Lock()
        self._pages: LRUCache[Key, CachedPage] = LRUCache(MAX_BYTES, lambda page: page.size)
        self._in_progress: dict[Key, _InProgress] = {}

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        path, arrived = _BOARD_PATH.match(request.path_info), time.monotonic()
        if not (path and request.method == "GET" and _is_anonymous(request)):
            return self._get_response(request)
        if not (stamps := read_stamps(path[1] or "")):
            return self._get_response(request)
        key = (str(request.scheme), request.path, *(request.META.get(n, "") for n in _KEYED_META))
        while not ((page := self._cached(key)) and page.serves(stamps, arrived)):
            mine = _InProgress()
            first = self._in_progress.setdefault(key, mine)
            if first is mine:
                return self._make(request, key, stamps, mine)
            first.ended.wait(first.begun + WAIT_SECONDS - time.monotonic())
            if not first.cached:
                return self._get_response(request)
        return page.response(request)

    def _cached(self, key: Key) -> CachedPage | None:
        with self._lock:
            return self._pages.get(key)

    def _make(
        self, request: HttpRequest, key: Key, stamps: Stamps, own: _InProgress
    ) -> HttpResponseBase:
        try:
            response = self._get_response(request)
            if not _is_shareable(response):
                return response
            page = CachedPage(key, response, stamps, own.begun)
            with self._lock:
                self._pages[key], own.cached = page, True
            return page.response(request)
        finally:
            del self._in_progress[key]
            own.ended.set()


def read_stamps(slug: str, retry: bool = True) -> Stamps:
    """A hidden or missing board has no stamp. The front page has no slug, and depends on all."""
    # This query stands in for Django's test of a kept connection, which would double the trips.
    connection.health_check_done = True
    try:
        with connection.cursor() as cursor:
            cursor.execute(_STAMPS, [slug])
            return list(cursor.fetchall())
    except Error:
        if not retry:
            raise
        connection.close()
        return read_stamps(slug, retry=False)


def _is_anonymous(request: HttpRequest) -> bool:
    """Only the headers are looked at, since reading a session would take a query."""
    personal = {settings.SESSION_COOKIE_NAME, CookieStorage.cookie_name}
    return "HTTP_AUTHORIZATION" not in request.META and personal.isdisjoint(request.COOKIES)


def _is_shareable(response: HttpResponse) -> bool:
    def listed(header: str) -> set[str]:
        return {item.strip() for item in response.get(header, "").lower().split(",")}

    return (
        response.status_code == 200
        and not (response.streaming or response.cookies or "Content-Encoding" in response)
        and listed("Vary") <= _MAY_VARY
        and listed("Cache-Control").isdisjoint({"private", "no-store"})
        and len(response.content) <= MAX_BYTES // 8
    )
