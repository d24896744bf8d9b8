"""Static files, compressed and cached for good, with no build step to slow the start."""

import gzip
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, StreamingHttpResponse
from django.middleware.gzip import re_accepts_gzip
from whitenoise.compress import Compressor
from whitenoise.middleware import WhiteNoiseMiddleware


class VersionedStorage(StaticFilesStorage):
    """A file's URL changes with its content."""

    def url(self, name: str | None) -> str:
        return f"{super().url(name)}?v={_version(name)}"


class Middleware(WhiteNoiseMiddleware):  # type: ignore[misc]
    def serve(self, static_file: Any, request: HttpRequest) -> StreamingHttpResponse:
        response: StreamingHttpResponse = super().serve(static_file, request)
        name = request.path_info.removeprefix(self.static_prefix)
        if request.GET.get("v") == _version(name):
            response["Cache-Control"] = f"max-age={self.FOREVER}, public, immutable"
        response["Vary"] = "Accept-Encoding"
        accepted = re_accepts_gzip.search(request.headers.get("Accept-Encoding", ""))
        whole = request.method == "GET" and response.status_code == 200
        if accepted and whole and Compressor().should_compress(name):
            response.streaming_content = [body := _compressed(name)]
            response["Content-Length"] = len(body)
            response["Content-Encoding"] = "gzip"
            response["ETag"] = f"W/{response['ETag']}"
        return response


@cache
def _version(name: str) -> str:
    return f"{zlib.crc32(_content(name)):08x}"


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_content(name), compresslevel=6, mtime=0)


def _content(name: str) -> bytes:
    path = finders.find(name)
    return Path(path).read_bytes() if isinstance(path, str) else b""
