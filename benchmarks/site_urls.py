"""The site's URLs and one trivial view, to compare the leaderboard with."""

from django.http import HttpResponse
from django.urls import path

from mashq import urls

urlpatterns = [path("trivial/", lambda request: HttpResponse("ok")), *urls.urlpatterns]
