"""The JSON API. docs/api.md describes it."""

from typing import Any

import orjson
from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.errors import ValidationError
from ninja.openapi.docs import DocsBase
from ninja.openapi.schema import OpenAPISchema
from ninja.parser import Parser
from ninja.renderers import BaseRenderer

from mashq.http_api import answers, boards, manage, matches, my, review, tournaments
from mashq.http_api.limits import PerMinute
from roster.errors import Refused

FAULTS_SHOWN = 10


class _Renderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z)


class _Parser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        """Unlike `json`, orjson refuses NaN and lone surrogates, which no database would store."""
        return orjson.loads(request.body)


class _Docs(DocsBase):
    """Ninja's own page needs it as an installed app, which every command would have to import."""

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        # Deep linking would put a link inside each button, where screen readers cannot reach it.
        options = {"url": self.get_openapi_url(api, kwargs), "deepLinking": False}
        return render(request, "api.html", {"options": options})


class _Api(NinjaAPI):
    """Ninja would write the whole description again for each request, in a fifth of a second."""

    _description: OpenAPISchema | None = None

    def get_openapi_schema(self, **where: Any) -> OpenAPISchema:
        self._description = self._description or super().get_openapi_schema(**where)
        return self._description


api = _Api(
    title=settings.SITE_NAME,
    version="1",
    description="Reading needs no account. To submit or schedule, make a token under My agents.",
    docs=_Docs(),
    renderer=_Renderer(),
    parser=_Parser(),
    throttle=PerMinute(settings.API_READS_PER_MINUTE),
)
for _part in (boards, tournaments, matches, my, manage, answers, review):
    api.add_router("", _part.router)


@api.exception_handler(Refused)
def _refused(request: HttpRequest, error: Exception) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=400)


@api.exception_handler(ValidationError)
def _malformed(request: HttpRequest, error: ValidationError) -> HttpResponse:
    shown = error.errors[:FAULTS_SHOWN]
    faults = [f"{'.'.join(map(str, e['loc']))[:200]}: {e['msg']}" for e in shown]
    if more := len(error.errors) - len(shown):
        faults.append(f"and {more:,} more")
    return _refused(request, Refused("; ".join(faults)))


@api.exception_handler(RequestDataTooBig)
def _too_big(request: HttpRequest, error: Exception) -> HttpResponse:
    most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    return _refused(request, Refused(f"The body is over the limit of {most:,} bytes."))
