"""`/healthz`: whether this process can serve pages."""

import logging
from collections.abc import Callable

from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse

from mashq import site_keys
from roster.errors import Refused

log = logging.getLogger(__name__)
View = Callable[[HttpRequest], HttpResponse]


def middleware(get_response: View) -> View:
    """Answer a probe before other middleware, since it comes over plain HTTP and by any name."""
    return lambda request: _health() if request.path == "/healthz" else get_response(request)


def _health() -> HttpResponse:
    """Redis is left out: pages do without it."""
    try:
        if connection.vendor == "sqlite":
            connection.ensure_connection()
        else:
            site_keys.require_same()
    except DatabaseError as error:
        log.warning("The database is not answering: %s", error)
        return _plain("The database is not answering.", 503)
    except Refused as error:
        log.error("%s", error)
        return _plain("This process has the wrong keys.", 503)
    return _plain("ok", 200)


def _plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(f"{text}\n", "text/plain", status, headers={"Cache-Control": "no-store"})
