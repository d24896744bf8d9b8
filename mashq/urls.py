from django.urls import include, path

from leaderboard.api import api
from mashq import first_admin

urlpatterns = [
    path("setup/<given>/", first_admin.set_up, name="first-admin"),
    path("api/v1/", api.urls),
    path("accounts/", include("mashq.account_urls")),
    path("", include("leaderboard.urls")),
    path("", include("tournaments.web.urls")),
    path("manage/", include("tournaments.web.manage_urls")),
]
