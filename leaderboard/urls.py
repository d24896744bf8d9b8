from django.urls import include, path, register_converter
from django.urls.converters import StringConverter

from leaderboard.analysis.match import RUN_IDS
from leaderboard.views import (
    agent,
    badge,
    boards,
    detectors,
    downloads,
    experiments,
    manage_review,
    match,
    methods,
    progress,
    review,
    sharing,
    team,
    tournaments,
)


class RunIds:
    regex = RUN_IDS

    def to_python(self, value: str) -> list[int]:
        return [int(part) for part in value.split("-")]

    def to_url(self, value: str | list[int]) -> str:
        return value if isinstance(value, str) else "-".join(map(str, value))


class Format(StringConverter):
    regex = "csv|json"


register_converter(RunIds, "runs")
register_converter(Format, "format")

_manage_review = [
    path("", manage_review.review, name="manage-review"),
    path("draws/", manage_review.draw, name="draw-sample"),
    path("draws/<int:draw_id>/discard/", manage_review.discard, name="discard-draw"),
    path("reviewers/", manage_review.add_reviewer, name="add-reviewer"),
    path("reviewers/<int:user_id>/remove/", manage_review.remove_reviewer, name="remove-reviewer"),
    path("import/", manage_review.import_labels, name="import-labels"),
    path("labels.<format:format>", manage_review.export_labels, {"blank": False}, name="labels"),
    path("sample.<format:format>", manage_review.export_labels, {"blank": True}, name="sample"),
]

urlpatterns = [
    path("", boards.home, name="home"),
    path("boards/", boards.index, name="boards"),
    *(
        path(f"boards/<slug:slug>/{tab.path}", boards.board, {"tab": tab}, name=tab.name)
        for tab in boards.TABS
    ),
    path("boards/<slug:slug>/embed/", sharing.embed, name="embed"),
    path("boards/<slug:slug>/progress/", progress.board_progress, name="board-progress"),
    path("boards/<slug:slug>/agents/<int:agent_id>/", agent.agent, name="agent"),
    path("boards/<slug:slug>/agents/<int:agent_id>/team/", team.team, name="team"),
    path("boards/<slug:slug>/agents/<int:agent_id>/badge.svg", badge.badge, name="badge"),
    path("boards/<slug:slug>/as-of/<int:tournament_id>/", boards.standings_as_of, name="as-of"),
    path("boards/<slug:slug>/<slug:table>.<format:format>", downloads.board_table, name="table"),
    path("tournaments.<format:format>", downloads.tournament_list, name="tournaments-table"),
    path(
        "tournaments/<int:tournament_id>/crosstable.<format:format>",
        downloads.crosstable,
        name="crosstable",
    ),
    path("tournaments/", tournaments.index, name="tournaments"),
    path("tournaments/<int:tournament_id>/", tournaments.tournament, name="tournament"),
    path(
        "tournaments/<int:tournament_id>/progress/",
        progress.tournament_progress,
        name="tournament-progress",
    ),
    path("matches/<runs:run_ids>/", match.match, name="match"),
    path("matches/<runs:run_ids>/scores.<format:format>", downloads.match_scores, name="scores"),
    path("answers/<int:answer_id>/", review.answer, name="answer"),
    path("answers/<int:answer_id>/dispute/", review.dispute, name="dispute"),
    path("answers/<int:answer_id>/rule/", review.rule, name="rule"),
    path("experiments/", experiments.index, name="experiments"),
    path("experiments/<slug:slug>/", experiments.experiment, name="experiment"),
    path(
        "experiments/<slug:slug>/<slug:name>.<format:format>",
        experiments.table,
        name="experiment-table",
    ),
    # These need the standings, to find the leaders, so they are not among the other admin pages.
    path("manage/boards/<slug:slug>/detectors/", detectors.manage, name="manage-detectors"),
    path(
        "manage/boards/<slug:slug>/detectors/<int:version_id>/",
        detectors.act,
        name="act-on-detector",
    ),
    path("manage/boards/<slug:slug>/review/", include(_manage_review)),
    path("manage/boards/<slug:slug>/site.zip", sharing.publish, {"format": "zip"}, "publish-site"),
    path(
        "manage/boards/<slug:slug>/site.html", sharing.publish, {"format": "html"}, "publish-report"
    ),
    path("methods/", methods.methods, name="methods"),
]
