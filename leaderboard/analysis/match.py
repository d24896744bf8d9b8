"""How the Q-Scores of one match add up, and who wins it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from matches import scoring
from matches.models import Round, Run
from matches.scoring import Cost, Floats, Weights, known

RUN_IDS = r"[0-9]{1,18}(?:-[0-9]{1,18}){1,499}"
"""A match is named by the ids of its runs, joined by hyphens, as in 12-13."""
TASKS_PER_PAGE = 10
_SCORES = ("q", "h", "p", "forfeit", "valid", "usd")
SCORE_COLUMNS = ("run_id", "agent_id", "agent", "winner", *_SCORES, *scoring.COST_NAMES)


def counted_tasks(round_: Round, withdrawn: set[int] | None = None) -> list[tuple[int, int]]:
    """The position and id of each task that is not withdrawn."""
    if withdrawn is None:
        withdrawn = round_.board.withdrawn_tasks()
    return [(at, task) for at, task in enumerate(round_.task_ids) if task not in withdrawn]


def task_address(round_: Round, run_ids: Sequence[int], place: int, position: int) -> str:
    """Return where the site shows those runs' answers to the `place`-th task that counts."""
    lineups = (each for each in round_.lineups or () if set(run_ids) <= set(each))
    match = "-".join(map(str, next(lineups, run_ids)))
    return f"/matches/{match}/?page={place // TASKS_PER_PAGE + 1}#task-{position + 1}"


def score_sheet(runs: list[Run], weights: Weights, cost: Cost) -> list[dict[str, Any]]:
    """A plain row of `SCORE_COLUMNS` for each side."""
    positions = [position for position, _ in counted_tasks(runs[0].round)]
    if not positions:
        return []
    measures = measures_of(runs, positions)
    sides, totals = (
        score_sides(runs, measures, weights, cost),
        scoring.charged(measures).sum(axis=1),
    )
    winner = winner_of(sides, weights)
    return [
        {"run_id": side["run"].id, "agent_id": side["agent"].id, "agent": str(side["agent"])}
        | {"winner": side is winner, **{name: side[name] for name in _SCORES}}
        | dict(zip(scoring.COST_NAMES, map(known, total), strict=True))
        for side, total in zip(sides, totals.tolist(), strict=True)
    ]


def measures_of(runs: list[Run], positions: list[int]) -> Floats:
    return np.stack([scoring.unpack(run.measures)[positions] for run in runs])


def score_sides(
    runs: Sequence[Run], measures: Floats, weights: Weights, cost: Cost
) -> list[dict[str, Any]]:
    """`measures` is (runs, tasks, 7). A side whose cost is unknown has no P and no Q."""
    totals = scoring.charged(measures, cost).sum(axis=1)
    shares = scoring.cost_shares(totals)
    h, p = scoring.marked_mean(scoring.shared(measures[..., scoring.H])), shares.sum(axis=1)
    q, forfeits = scoring.q_score(h, p, weights), scoring.forfeits(measures)
    sums = measures.sum(axis=1)
    return [
        {
            "run": run,
            "agent": run.agent,
            "h": h[i],
            "marks": measures[i, :, scoring.H],
            "p": known(p[i]),
            "q": known(q[i]),
            "earned": weights.alpha * h[i],
            "paid": known(-weights.beta * p[i]),
            "forfeit": bool(forfeits[i]),
            "valid": int(sums[i, scoring.VALID]),
            "usd": known(sums[i, scoring.USD]),
            "raised": not np.allclose(
                totals[i], sums[i, scoring.COST_COLUMNS[cost]], equal_nan=True
            ),
            "terms": [
                {"total": known(total), "largest": known(most), "share": known(share)}
                | {"left_out": total > 0 == share}
                for total, most, share in zip(
                    totals[i], np.fmax.reduce(totals), shares[i], strict=True
                )
            ],
        }
        for i, run in enumerate(runs)
    ]


def _gaps(a: dict[str, Any], b: dict[str, Any]) -> tuple[float, float]:
    return float(scoring.marked_mean(a["marks"] - b["marks"])), a["p"] - b["p"]


def _result(a: dict[str, Any], b: dict[str, Any], weights: Weights) -> float:
    return float(scoring.result(*_gaps(a, b), a["forfeit"], b["forfeit"], weights))


def winner_of(sides: list[dict[str, Any]], weights: Weights) -> dict[str, Any] | None:
    sides = [side for side in sides if side["q"] is not None]
    if len(sides) < 2:
        return None
    best = max(sides, key=lambda side: (not side["forfeit"], side["q"]))
    beats_all = all(_result(best, other, weights) == 1 for other in sides if other is not best)
    return best if beats_all else None


def break_even_of(a: dict[str, Any], b: dict[str, Any], alpha: float) -> dict[str, Any]:
    """Who is ahead when only factuality counts, who when only cost does, and where that turns."""
    sides = {1.0: a, 0.5: None, 0.0: b}
    factual, cheap = (sides[_result(a, b, w)] for w in (Weights(1, 0), Weights(0, 1)))
    turns = factual and cheap and factual is not cheap
    ratio = scoring.break_even(*_gaps(a, b)) if turns else None
    beta = ratio and alpha * ratio
    return {"a": a, "b": b, "factual": factual, "cheap": cheap, "ratio": ratio, "beta": beta}
