"""One match: how each Q-Score adds up, its replay, and the answers behind it."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations, islice

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse

from leaderboard.views.access import require_visible
from leaderboard.views.answers import side_by_side
from leaderboard.views.explorer import Context, Visit, explore
from leaderboard.views.replay import replay
from matches import scoring
from matches.models import Round, Run
from matches.scoring import Floats, Weights

TASKS_PER_PAGE = 10
MAX_PAIRS = 15
_SCORES = ("q", "h", "p", "forfeit", "valid", "usd")
SCORE_COLUMNS = ("run_id", "agent_id", "agent", "winner", *_SCORES, *scoring.COST_NAMES)


def match(request: HttpRequest, run_ids: list[int]) -> HttpResponse:
    runs = runs_of_match(request, run_ids)
    round_ = runs[0].round
    board = round_.board
    tasks = counted_tasks(round_)
    visible = request.user.is_staff or (round_.over and board.task_set.public)
    return explore(
        request,
        board,
        "leaderboard/match.html",
        "leaderboard/parts/scores.html",
        partial(_results, runs, tasks, visible),
        runs=runs,
        run_ids=run_ids,
        round=round_,
        tournament=round_.tournaments.first(),
        counted=len(tasks),
        withdrawn=len(round_.task_ids) - len(tasks),
        visible=visible,
    )


def runs_of_match(request: HttpRequest, ids: list[int]) -> list[Run]:
    """The runs in the order asked for, if they are all of one finished, public match."""
    finished = Run.objects.filter(state=Run.State.DONE, round__practice=False)
    found = finished.select_related("agent").prefetch_related("round__board__task_set").in_bulk(ids)
    runs = [found[id_] for id_ in ids if id_ in found]
    rounds, agents = {run.round_id for run in runs}, {run.agent_id for run in runs}
    if len(rounds) == 1 and len(agents) == len(ids):
        require_visible(request, runs[0].round.board)
        lineups = runs[0].round.lineups
        if len(ids) == 2 if lineups is None else set(ids) in map(set, lineups):
            return runs
    raise Http404


def counted_tasks(round_: Round) -> list[tuple[int, int]]:
    """The position and id of each task that is not withdrawn."""
    withdrawn = round_.board.withdrawn_tasks()
    return [(at, task) for at, task in enumerate(round_.task_ids) if task not in withdrawn]


def score_sheet(runs: list[Run], weights: Weights) -> list[Context]:
    """A plain row of `SCORE_COLUMNS` for each side."""
    positions = [position for position, _ in counted_tasks(runs[0].round)]
    if not positions:
        return []
    sides = _sides(runs, _measures(runs, positions), weights)
    winner = _winner(sides, weights)
    return [
        {"run_id": side["run"].id, "agent_id": side["agent"].id, "agent": str(side["agent"])}
        | {"winner": side is winner, **{name: side[name] for name in _SCORES}}
        | {name: t["total"] for name, t in zip(scoring.COST_NAMES, side["terms"], strict=True)}
        for side in sides
    ]


def _measures(runs: list[Run], positions: list[int]) -> Floats:
    return np.stack([scoring.unpack(run.measures)[positions] for run in runs])


def _results(runs: list[Run], tasks: list[tuple[int, int]], visible: bool, visit: Visit) -> Context:
    if not tasks:
        return {}
    positions = [position for position, _ in tasks]
    measures = _measures(runs, positions)
    weights = visit.view.weights
    sides = _sides(runs, measures, weights)
    page = visit.page(tasks, TASKS_PER_PAGE)
    return {
        "sides": sides,
        "cost_rows": [
            {"name": name, "terms": [side["terms"][i] for side in sides]}
            for i, name in enumerate(scoring.COST_NAMES)
        ],
        "winner": _winner(sides, weights),
        "pairs": [_pair(a, b, weights.alpha) for a, b in islice(combinations(sides, 2), MAX_PAIRS)],
        "replay": replay(runs, positions, measures, visible, visit),
        "page": page,
        "tasks": side_by_side(runs, list(page)) if visible else [],
    }


def _sides(runs: Sequence[Run], measures: Floats, weights: Weights) -> list[Context]:
    """`measures` is (runs, tasks, 7)."""
    totals = scoring.charged(measures).sum(axis=1)
    shares = scoring.cost_shares(totals)
    h, p = measures[..., scoring.H].mean(axis=1), shares.sum(axis=1)
    q, forfeits = scoring.q_score(h, p, weights), scoring.forfeits(measures)
    sums = measures.sum(axis=1)
    return [
        {
            "run": run,
            "agent": run.agent,
            "h": h[i],
            "p": p[i],
            "q": q[i],
            "earned": weights.alpha * h[i],
            "paid": -weights.beta * p[i],
            "forfeit": bool(forfeits[i]),
            "valid": int(sums[i, scoring.VALID]),
            "usd": None if np.isnan(sums[i, scoring.USD]) else sums[i, scoring.USD],
            "raised": not np.allclose(totals[i], sums[i, scoring.COSTS]),
            "terms": [
                {"total": total, "largest": largest, "share": share}
                for total, largest, share in zip(totals[i], totals.max(0), shares[i], strict=True)
            ],
        }
        for i, run in enumerate(runs)
    ]


def _result(a: Context, b: Context, weights: Weights) -> float:
    gaps = a["h"] - b["h"], a["p"] - b["p"]
    return float(scoring.result(*gaps, a["forfeit"], b["forfeit"], weights))


def _winner(sides: list[Context], weights: Weights) -> Context | None:
    best = max(sides, key=lambda side: (not side["forfeit"], side["q"]))
    beats_all = all(_result(best, other, weights) == 1 for other in sides if other is not best)
    return best if beats_all else None


def _pair(a: Context, b: Context, alpha: float) -> Context:
    """Who is ahead when only factuality counts, who when only cost does, and where that turns."""
    sides = {1.0: a, 0.5: None, 0.0: b}
    factual, cheap = (sides[_result(a, b, w)] for w in (Weights(1, 0), Weights(0, 1)))
    turns = factual and cheap and factual is not cheap
    ratio = scoring.break_even(a["h"] - b["h"], a["p"] - b["p"]) if turns else None
    beta = ratio and alpha * ratio
    return {"a": a, "b": b, "factual": factual, "cheap": cheap, "ratio": ratio, "beta": beta}
