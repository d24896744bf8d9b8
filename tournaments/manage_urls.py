from django.urls import path

from tournaments.views import manage

urlpatterns = [
    path("", manage.overview, name="manage"),
    path("agents/<int:agent_id>/approve/", manage.approve, name="approve"),
    path("boards/new/", manage.new_board, name="new-board"),
    path("schedule/", manage.schedule, name="schedule"),
]
