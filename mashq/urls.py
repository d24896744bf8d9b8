from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from leaderboard.api import api
from mashq import first_admin


def healthz(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok\n", content_type="text/plain")


urlpatterns = [
    path("healthz", healthz),
    path("setup/<given>/", first_admin.set_up, name="first-admin"),
    path("api/v1/", api.urls),
    path("accounts/", include("allauth.urls")),
    path("", include("leaderboard.urls")),
    path("", include("tournaments.urls")),
    path("manage/", include("tournaments.manage_urls")),
]
