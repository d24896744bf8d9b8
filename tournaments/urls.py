from django.urls import path

from tournaments.views import agents, manage

urlpatterns = [
    path("agents/", agents.mine, name="my-agents"),
    path("agents/new/", agents.submit, name="submit-agent"),
    path("manage/", manage.overview, name="manage"),
    path("manage/agents/<int:agent_id>/approve/", manage.approve, name="approve"),
    path("manage/boards/new/", manage.new_board, name="new-board"),
    path("manage/schedule/", manage.schedule, name="schedule"),
]
