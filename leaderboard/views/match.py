"""One match: how each Q-Score adds up, its replay, and the answers behind it."""

from functools import partial
from itertools import combinations, islice

import numpy as np
from django.http import HttpRequest, HttpResponse

from leaderboard.access import is_admin, runs_of_match, why_withheld
from leaderboard.analysis.match import (
    TASKS_PER_PAGE,
    break_even_of,
    counted_tasks,
    measures_of,
    score_sides,
    winner_of,
)
from leaderboard.replay.answers import side_by_side
from leaderboard.templatetags.figures import distinct_hues
from leaderboard.views.page import Context, PageContext, explore
from leaderboard.views.replay import replay
from matches import scoring
from matches.models import Run
from tournaments.models import Tournament

MAX_PAIRS = 15


def match(request: HttpRequest, run_ids: list[int]) -> HttpResponse:
    runs = runs_of_match(request, run_ids)
    for run, hue in zip(runs, distinct_hues([run.agent_id for run in runs]), strict=True):
        run.agent.hue = hue  # type: ignore[attr-defined]
    round_ = runs[0].round
    board = round_.board
    tasks = counted_tasks(round_)
    visible = not why_withheld(round_, admin=is_admin(request))
    return explore(
        request,
        board,
        "leaderboard/match.html",
        "leaderboard/parts/scores.html",
        partial(_results, runs, tasks, visible),
        runs=runs,
        run_ids=run_ids,
        round=round_,
        rated=all(run.rated for run in runs),
        tournament=Tournament.objects.filter(jobs__runs__in=runs).last(),
        counted=len(tasks),
        withdrawn=len(round_.task_ids) - len(tasks),
        visible=visible,
        withheld=why_withheld(round_),
    )


def _results(
    runs: list[Run], tasks: list[tuple[int, int]], visible: bool, ctx: PageContext
) -> Context:
    if not tasks:
        return {}
    positions = [position for position, _ in tasks]
    measures = measures_of(runs, positions)
    weights = ctx.query.weights
    sides = score_sides(runs, measures, weights, ctx.cost)
    priced = [side for side in sides if side["q"] is not None]
    page = ctx.page(tasks, TASKS_PER_PAGE)
    return {
        "sides": sides,
        "cost_rows": [
            {"name": name, "terms": [side["terms"][i] for side in sides]}
            for i, name in enumerate(scoring.FIELDS[scoring.COST_COLUMNS[ctx.cost]])
        ],
        "unmarked": int(np.isnan(measures[..., scoring.H]).any(axis=0).sum()),
        "decided": len(priced) > 1,
        "winner": winner_of(sides, weights),
        "pairs": [
            break_even_of(a, b, weights.alpha)
            for a, b in islice(combinations(priced, 2), MAX_PAIRS)
        ],
        "replay": replay(runs, positions, measures, visible, ctx),
        "page": page,
        "tasks": side_by_side(runs, list(page)) if visible else [],
    }
