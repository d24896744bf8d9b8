"""Sends a kept copy of a board's page if it is current, and otherwise has it made once."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from threading import Event

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse

from mashq.page_cache import sharing
from mashq.page_cache.copies import Copies, Copy, Key
from mashq.page_cache.gate import Busy, Gate

# Of each gate. Together they leave some of `mashq.server.THREADS` to cached requests.
NEW_PLACES, KNOWN_PLACES, SLOW_PLACES = 12, 4, 4
# Requests that wait for another's response need a place only once it has taken this long.
PATIENCE_SECONDS = 5
BUSY = "The site is working out many settings at once. Ask again in a second."

Place = AbstractContextManager[AbstractContextManager[object]]


@dataclass
class _Making:
    """A response in the making, which identical requests wait for."""

    begun: float = field(default_factory=time.monotonic)
    ended: Event = field(default_factory=Event)
    shared: bool = False


class Middleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response
        self._copies = Copies()
        self._making: dict[Key, _Making] = {}
        self._new = Gate(NEW_PLACES, turns=2)
        self._known = Gate(KNOWN_PLACES, turns=2, overflow=self._new)
        self._slow = Gate(SLOW_PLACES, turns=SLOW_PLACES)

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        slug = sharing.board_in(request)
        if request.method not in ("GET", "HEAD") or (slug is None and not _weighted(request)):
            return self._get_response(request)
        try:
            if slug is not None and request.method == "GET" and sharing.is_anonymous(request):
                return self._shared(request, slug)
            return self._alone(request)
        except Busy:
            return _refusal(request)

    def _shared(self, request: HttpRequest, slug: str) -> HttpResponseBase:
        key, arrived, stamps = sharing.key_of(request), time.monotonic(), sharing.stamps_of(slug)
        if not stamps:
            return self._get_response(request)
        copy = self._copies.get(key)
        while not (copy and copy.serves(stamps, arrived)):
            mine = _Making()
            making = self._making.setdefault(key, mine)
            if making is mine:
                return self._make(request, slug, key, mine)
            if not self._wait_for(request, making):
                return self._alone(request)
            copy = self._copies.get(key)
        return copy.response(request)

    def _make(self, request: HttpRequest, slug: str, key: Key, making: _Making) -> HttpResponseBase:
        try:
            with self._place(request) as turn, turn:
                begun, stamps = time.monotonic(), sharing.stamps_of(slug)
                response = self._get_response(request)
                if not sharing.is_shareable(response):
                    return response
                copy = Copy(response, stamps, begun)
            self._copies.put(key, copy)
            making.shared = True
            return copy.response(request)
        finally:
            del self._making[key]
            making.ended.set()

    def _wait_for(self, request: HttpRequest, making: _Making) -> bool:
        """Returns whether it left a copy."""
        if not making.ended.wait(making.begun + PATIENCE_SECONDS - time.monotonic()):
            with self._place(request):
                making.ended.wait()
        return making.shared

    def _alone(self, request: HttpRequest) -> HttpResponse:
        with self._place(request) as turn, turn:
            return self._get_response(request)

    def _place(self, request: HttpRequest) -> Place:
        """A flood of new settings fills one gate, and those that visitors return to use another."""
        if not request.GET:
            return nullcontext(nullcontext())
        if request.GET.get("system") == "openskill" and "HX-Request" not in request.headers:
            # It may wait long for the background thread, and would keep a turn from the others.
            return self._slow.place()
        known = self._copies.get(sharing.key_of(request)) or not _weighted(request)
        return (self._known if known else self._new).place()


def _weighted(request: HttpRequest) -> bool:
    return "alpha" in request.GET or "beta" in request.GET


def _refusal(request: HttpRequest) -> HttpResponse:
    headers = {"Retry-After": "1", "Cache-Control": "no-store"}
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": BUSY}, status=429, headers=headers)
    return HttpResponse(f"{BUSY}\n", "text/plain; charset=utf-8", 429, headers=headers)
