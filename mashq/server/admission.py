"""Limits the slow requests in progress, so that turns are always left for the quick ones."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from threading import Semaphore

from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    JsonResponse,
    StreamingHttpResponse,
)

from leaderboard.standings.precedence import give_way, going_first
from mashq.server.process import DOWNLOADS, TURNS

MAX_REQUESTS = TURNS * 2 // 3
MAX_WAITING = TURNS // 6  # of requests that wait for OpenSkill
# More requests at work would finish no sooner, and would keep the interpreter from cached pages.
MAX_AT_WORK = 2
BUSY = "The site is busy with other settings and downloads. Ask again in a second."

_RESULTS_PATH = re.compile(r"/\Z|(/api/v1)?/(boards|tournaments|matches|experiments)\b")


class Middleware:
    """Answers 429 when a limit is reached. A page without a query is never refused."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response
        self._requests = Semaphore(MAX_REQUESTS)
        self._waiting = Semaphore(MAX_WAITING)
        self._downloads = Semaphore(DOWNLOADS)
        self._at_work = Semaphore(MAX_AT_WORK)

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        is_file = request.path_info.endswith((".csv", ".json", ".jsonl"))
        if not _RESULTS_PATH.match(request.path_info):
            return self._get_response(request)
        if not (request.GET or is_file):
            with going_first():
                return self._get_response(request)
        # A page shows Elo in the meantime, but a file or the API waits for OpenSkill.
        is_data = is_file or request.path_info.startswith("/api/")
        waits = is_data and request.GET.get("system") == "openskill"
        limit = self._waiting if waits else self._requests
        if not limit.acquire(blocking=False):
            return _refusal(request)
        try:
            with nullcontext() if waits else self._at_work:
                give_way()
                response = self._get_response(request)
        finally:
            limit.release()
        if isinstance(response, StreamingHttpResponse):
            if not self._downloads.acquire(blocking=False):
                return _refusal(request)
            response.streaming_content = _Stream(iter(response), self._downloads.release)
        return response


class _Stream:
    """Django calls `close` when the response has been sent or its client has gone."""

    def __init__(self, chunks: Iterable[bytes], close: Callable[[], None]) -> None:
        self._chunks, self.close = chunks, close

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._chunks)


def _refusal(request: HttpRequest) -> HttpResponse:
    headers = {"Retry-After": "1", "Cache-Control": "no-store"}
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": BUSY}, status=429, headers=headers)
    return HttpResponse(f"{BUSY}\n", "text/plain; charset=utf-8", 429, headers=headers)
