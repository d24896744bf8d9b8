"""Which responses anonymous visitors may share, and what those depend on."""

import re

from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse

from mashq.page_cache.copies import MAX_BYTES, Key, Stamps
from matches.models import Board

_BOARD_PATH = re.compile(r"/\Z|(?:/api/v1)?/boards/([-\w]+)/", re.ASCII)
_KEYED = ("Host", "HX-Request", "HX-Trigger", "HX-Current-URL")
_KEYED_META = ("QUERY_STRING", *(f"HTTP_{name.upper().replace('-', '_')}" for name in _KEYED))
_MAY_VARY = {"", "cookie", "authorization", "accept-encoding", *map(str.lower, _KEYED)}
# Plain SQL, because building the query would take longer than the rest of a cached request.
_STAMPS = f"SELECT stamp FROM {Board._meta.db_table} WHERE NOT hidden"


def board_in(request: HttpRequest) -> str | None:
    """The slug of the board that the URL names: empty on the front page, None off the boards."""
    found = _BOARD_PATH.match(request.path_info)
    return (found[1] or "") if found else None


def stamps_of(slug: str) -> Stamps:
    """Empty for a hidden or missing board. The front page may show any board, so it has all."""
    # This query stands in for Django's test of a kept connection, which would double the trips.
    connection.health_check_done = True
    try:
        return _read_stamps(slug)
    except Error:
        connection.close()
        return _read_stamps(slug)


def _read_stamps(slug: str) -> Stamps:
    with connection.cursor() as cursor:
        if slug:
            cursor.execute(f"{_STAMPS} AND slug = %s", [slug])
        else:
            cursor.execute(_STAMPS)
        return list(cursor.fetchall())


def key_of(request: HttpRequest) -> Key:
    asked = (request.META.get(name, "") for name in _KEYED_META)
    return (str(request.scheme), request.path, *asked)


def is_anonymous(request: HttpRequest) -> bool:
    """Told from the headers alone, since reading a session would take a query."""
    if "HTTP_AUTHORIZATION" in request.META:
        return False
    personal = {settings.SESSION_COOKIE_NAME, CookieStorage.cookie_name}
    return personal.isdisjoint(request.COOKIES)


def is_shareable(response: HttpResponse) -> bool:
    return (
        response.status_code == 200
        and not (response.streaming or response.cookies or "Content-Encoding" in response)
        and _listed(response, "Vary") <= _MAY_VARY
        and _listed(response, "Cache-Control").isdisjoint({"private", "no-store"})
        and len(response.content) <= MAX_BYTES // 8
    )


def _listed(response: HttpResponse, header: str) -> set[str]:
    return {item.strip() for item in response.get(header, "").lower().split(",")}
