from django.urls import path

from tournaments.web.views.manage import (
    admins,
    agents,
    answers,
    boards,
    dashboard,
    overview,
    schedule,
    task_sets,
    tournaments,
    upload,
)

TASK = "tasks/<slug:slug>/<int:task_id>"
TOURNAMENT = "tournaments/<int:tournament_id>"

urlpatterns = [
    path("", overview.overview, name="manage"),
    path("tasks/", task_sets.index, name="task-sets"),
    path("tasks/<slug:slug>/", task_sets.task_set, name="task-set"),
    path("tasks/<slug:slug>/details/", task_sets.describe, name="describe-tasks"),
    path("tasks/<slug:slug>/rename/", task_sets.rename, name="rename-tasks"),
    path("tasks/<slug:slug>/delete/", task_sets.delete, name="delete-tasks"),
    path(f"{TASK}/withdraw/", task_sets.withdraw, {"withdrawn": True}, name="withdraw-task"),
    path(f"{TASK}/restore/", task_sets.withdraw, {"withdrawn": False}, name="restore-task"),
    path("upload/", upload.upload, name="upload-tasks"),
    path("upload/<uuid:token>/", upload.preview, name="preview-tasks"),
    path("upload/<uuid:token>/discard/", upload.discard, name="discard-upload"),
    path("answers/", answers.upload, name="upload-answers"),
    path("answers/<uuid:token>/", answers.preview, name="preview-answers"),
    path("answers/<uuid:token>/discard/", answers.discard, name="discard-answers"),
    path("new-board/", boards.new, name="new-board"),
    path("boards/", boards.index, name="manage-boards"),
    path("boards/<slug:slug>/", boards.board, name="manage-board"),
    path("boards/<slug:slug>/close/", boards.close, name="close-board"),
    path("boards/<slug:slug>/hide/", boards.hide, {"hidden": True}, name="hide-board"),
    path("boards/<slug:slug>/show/", boards.hide, {"hidden": False}, name="show-board"),
    path("boards/<slug:slug>/next/", boards.new, name="next-season"),
    path("boards/<slug:slug>/judge-key/", boards.judge_key, name="judge-key"),
    path("schedule/", schedule.choose_board, name="schedule"),
    path("schedule/<slug:slug>/", schedule.schedule, name="schedule-on"),
    path("schedule/<slug:slug>/catch-up/", schedule.start_catch_up, name="catch-up"),
    path("schedule/<slug:slug>/on-approval/", schedule.set_catch_up_budget, name="catch-up-budget"),
    path("recurrences/", schedule.recurring, name="recurrences"),
    path("recurrences/<int:recurrence_id>/stop/", schedule.stop, name="stop-recurrence"),
    *(
        path(f"{TOURNAMENT}/{a.name}/", tournaments.act, {"action": a}, name=f"{a.name}-tournament")
        for a in tournaments.ACTIONS
    ),
    path(f"{TOURNAMENT}/budget/", tournaments.budget, name="tournament-budget"),
    path(f"{TOURNAMENT}/deadline/", tournaments.deadline, name="tournament-deadline"),
    path(f"{TOURNAMENT}/log/", dashboard.log, name="tournament-log"),
    path("jobs/<int:job_id>/retry/", tournaments.retry, name="retry-job"),
    path("jobs/<int:job_id>/give-up/", tournaments.give_up, name="give-up"),
    path("agents/", agents.index, name="manage-agents"),
    path("dashboard/", dashboard.dashboard, name="dashboard"),
    path("log/", dashboard.log, name="log"),
    path("admins/", admins.index, name="admins"),
    path("admins/<int:user_id>/remove/", admins.remove, name="remove-admin"),
]
