from django.urls import path, register_converter

from leaderboard.views import (
    agent,
    boards,
    experiments,
    match,
    methods,
    progress,
    team,
    tournaments,
)


class RunIds:
    """Two or more ids joined by hyphens, as in 12-13."""

    regex = r"[0-9]{1,18}(?:-[0-9]{1,18}){1,499}"

    def to_python(self, value: str) -> list[int]:
        return [int(part) for part in value.split("-")]

    def to_url(self, value: str | list[int]) -> str:
        return value if isinstance(value, str) else "-".join(map(str, value))


register_converter(RunIds, "runs")

urlpatterns = [
    path("", boards.home, name="home"),
    path("boards/", boards.index, name="boards"),
    *(
        path(f"boards/<slug:slug>/{tab.path}", boards.board, {"tab": tab}, name=tab.name)
        for tab in boards.TABS
    ),
    path("boards/<slug:slug>/progress/", progress.board_progress, name="board-progress"),
    path("boards/<slug:slug>/agents/<int:agent_id>/", agent.agent, name="agent"),
    path("boards/<slug:slug>/agents/<int:agent_id>/team/", team.team, name="team"),
    path("tournaments/", tournaments.index, name="tournaments"),
    path("tournaments/<int:tournament_id>/", tournaments.tournament, name="tournament"),
    path(
        "tournaments/<int:tournament_id>/progress/",
        progress.tournament_progress,
        name="tournament-progress",
    ),
    path("matches/<runs:run_ids>/", match.match, name="match"),
    path("experiments/", experiments.index, name="experiments"),
    path("experiments/<slug:slug>/", experiments.experiment, name="experiment"),
    path("experiments/<slug:slug>/<slug:name>.csv", experiments.table, name="experiment-table"),
    path("methods/", methods.methods, name="methods"),
]
