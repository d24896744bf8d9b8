from django.urls import include, path

from mashq.accounts import first_admin
from mashq.http_api import api

urlpatterns = [
    path("setup/<given>/", first_admin.set_up, name="first-admin"),
    path("api/v1/", api.urls),
    path("accounts/", include("mashq.accounts.urls")),
    path("", include("leaderboard.urls")),
    path("", include("tournaments.web.urls")),
    path("manage/", include("tournaments.web.manage_urls")),
]
