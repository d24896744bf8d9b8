"""The replay on a match's page, at the step that the address names."""

import math
from collections.abc import Sequence

import numpy as np

from leaderboard.charts.running import running_q
from leaderboard.replay.running import Tally, tallies, tally
from leaderboard.replay.scenes import Scene, headline
from leaderboard.replay.timeline import Beat, Timeline, timeline
from leaderboard.standings.memo import Memo
from leaderboard.templatetags.figures import colour
from leaderboard.views.explorer import Context, Visit
from matches import scoring
from matches.models import Run, Step, Task
from matches.referee.steps import read_step
from matches.scoring import Floats

MOST_POINTS = 400
"""On the chart, over all its lines."""
NEARBY = 7

_timelines = Memo(8)


def replay(
    runs: Sequence[Run], positions: list[int], measures: Floats, visible: bool, visit: Visit
) -> Context | None:
    """The last step is the result, taken from `measures`. Imported runs have no steps to play."""
    told = _timeline(runs, positions)
    if not told.beats:
        return None
    last = len(told.beats) + 1
    now = visit.page(range(last), 1, "step").number
    spread = np.linspace(1, last, min(last, max(2, MOST_POINTS // len(runs))))
    counts = tallies(told.beats, len(runs), {now, *spread.round().astype(int).tolist()})
    counts[last] = tally(measures, np.ones(measures.shape[:2], dtype=bool))
    q = {step: scoring.q_score(t.h, t.p, visit.view.weights) for step, t in counts.items()}
    nearby = _nearby(runs, told.beats, now, visit)
    jumps = {"first": 1, "back": max(now - 1, 1), "forward": min(now + 1, last), "last": last}
    return {
        "now": now,
        "last": last,
        "whole": told.whole,
        "links": {name: _link(visit, step) for name, step in jumps.items()},
        "chart": running_q(
            [(str(run.agent), colour(run.agent_id)) for run in runs],
            q,
            {step: _link(visit, step) for step in q},
            now,
        ),
        "scores": _scores(runs, counts[now], q[now]),
        "nearby": list(nearby.values()),
        "current": nearby[now],
        "scene": _scene(runs, told.beats[now - 1], visible) if now < last else {},
    }


def _timeline(runs: Sequence[Run], positions: list[int]) -> Timeline:
    ids, counted = tuple(run.id for run in runs), frozenset(positions)
    return _timelines.get((runs[0].round.stamp, ids, counted), lambda: timeline(ids, counted))


def _link(visit: Visit, step: int) -> str:
    return f"{visit.link(step=str(step))}#replay"


def _scores(runs: Sequence[Run], count: Tally, q: Floats) -> list[Context]:
    rows = zip(runs, count.answered, count.h, count.p, q, strict=True)
    return [
        {"agent": run.agent, "answered": answered, "p": p}
        | ({"h": None, "q": None} if math.isnan(h) else {"h": h, "q": score})
        for run, answered, h, p, score in rows
    ]


def _nearby(runs: Sequence[Run], beats: list[Beat], now: int, visit: Visit) -> dict[int, Context]:
    last = len(beats) + 1
    first = max(1, min(now - NEARBY // 2, last - NEARBY + 1))
    window = dict(enumerate(beats[first - 1 : first - 1 + NEARBY], first))
    rows = Step.objects.in_bulk([beat.id for beat in window.values()])
    lines: dict[int, Context] = {
        number: {
            "agent": runs[beat.side].agent,
            "task": beat.position + 1,
            "headline": headline(beat, read_step(beat.kind, rows[beat.id].data)),
        }
        for number, beat in window.items()
    }
    if len(lines) < NEARBY:
        lines[last] = {"headline": "Final result"}
    return {n: line | {"number": n, "link": _link(visit, n)} for n, line in lines.items()}


def _scene(runs: Sequence[Run], beat: Beat, visible: bool) -> Context:
    run = runs[beat.side]
    scene = Scene(run, Step.objects.get(id=beat.id))
    if not visible:
        return scene.figures()
    task = Task.objects.get(id=run.round.task_ids[beat.position])
    return scene.figures() | scene.words() | {"task": task}
