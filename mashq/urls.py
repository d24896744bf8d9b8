from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from leaderboard.api import api


def healthz(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok\n", content_type="text/plain")


urlpatterns = [
    path("healthz", healthz),
    path("api/v1/", api.urls),
    path("accounts/", include("allauth.urls")),
    path("", include("leaderboard.urls")),
    path("", include("tournaments.urls")),
]
