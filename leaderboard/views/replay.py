"""The replay on a match's page, at the step that the address names."""

from collections.abc import Sequence

import numpy as np

from leaderboard.charts.running import running_q
from leaderboard.replay.running import Tally, tallies, tally
from leaderboard.replay.scenes import Scene, headline
from leaderboard.replay.timeline import Timeline, TimelineStep, timeline
from leaderboard.standings.memo import Memo
from leaderboard.templatetags.figures import colour, distinct_hues
from leaderboard.views.page import Context, PageContext
from matches import scoring
from matches.models import Run, Step, Task
from matches.referee.steps import read_step
from matches.scoring import Floats, known

MOST_POINTS = 400
"""The most points on the chart, over all its lines."""
NEARBY = 7

_timelines = Memo(8)


def replay(
    runs: Sequence[Run], positions: list[int], measures: Floats, visible: bool, ctx: PageContext
) -> Context | None:
    """The last step is the result, taken from `measures`. Imported runs have no steps to play."""
    played = _timeline(runs, positions, measures)
    if not played.steps:
        return None
    last = len(played.steps) + 1
    now = ctx.page(range(last), 1, "step").number
    spread = np.linspace(1, last, min(last, max(2, MOST_POINTS // len(runs))))
    counts = tallies(played.steps, len(runs), {now, *spread.round().astype(int).tolist()}, ctx.cost)
    counts[last] = tally(measures, np.ones(measures.shape[:2], dtype=bool), ctx.cost)
    q = {step: scoring.q_score(t.h, t.p, ctx.query.weights) for step, t in counts.items()}
    nearby = _nearby(runs, played.steps, now, ctx)
    hues = distinct_hues([run.agent_id for run in runs])
    jumps = {"first": 1, "back": max(now - 1, 1), "forward": min(now + 1, last), "last": last}
    return {
        "now": now,
        "last": last,
        "whole": played.whole,
        "links": {name: _link(ctx, step) for name, step in jumps.items()},
        "chart": running_q(
            [(str(run.agent), colour(hue)) for run, hue in zip(runs, hues, strict=True)],
            q,
            {step: _link(ctx, step) for step in q},
            now,
        ),
        "scores": _scores(runs, counts[now], q[now]),
        "nearby": list(nearby.values()),
        "current": nearby[now],
        "scene": _scene(runs, played.steps[now - 1], visible) if now < last else {},
    }


def _timeline(runs: Sequence[Run], positions: list[int], measures: Floats) -> Timeline:
    ids, round_ = tuple(run.id for run in runs), runs[0].round
    key = (round_.stamp, round_.board.ranked_by_id, ids, tuple(positions))
    return _timelines.get(key, lambda: timeline(ids, positions, measures))


def _link(ctx: PageContext, step: int) -> str:
    return f"{ctx.link(step=str(step))}#replay"


def _scores(runs: Sequence[Run], count: Tally, q: Floats) -> list[Context]:
    rows = zip(runs, count.answered, count.h, count.p, q, strict=True)
    return [
        {"agent": run.agent, "answered": answered, "h": known(h), "p": known(p), "q": known(score)}
        for run, answered, h, p, score in rows
    ]


def _nearby(
    runs: Sequence[Run], steps: list[TimelineStep], now: int, ctx: PageContext
) -> dict[int, Context]:
    last = len(steps) + 1
    first = max(1, min(now - NEARBY // 2, last - NEARBY + 1))
    window = dict(enumerate(steps[first - 1 : first - 1 + NEARBY], first))
    rows = Step.objects.in_bulk([entry.id for entry in window.values()])
    lines: dict[int, Context] = {
        number: {
            "agent": runs[entry.side].agent,
            "task": entry.position + 1,
            "headline": headline(entry, read_step(entry.kind, rows[entry.id].data)),
        }
        for number, entry in window.items()
    }
    if len(lines) < NEARBY:
        lines[last] = {"headline": "Final result"}
    return {n: line | {"number": n, "link": _link(ctx, n)} for n, line in lines.items()}


def _scene(runs: Sequence[Run], entry: TimelineStep, visible: bool) -> Context:
    run = runs[entry.side]
    scene = Scene(run, Step.objects.get(id=entry.id))
    if not visible:
        return scene.figures()
    task = Task.objects.get(id=run.round.task_ids[entry.position])
    return scene.figures() | scene.words() | {"task": task}
