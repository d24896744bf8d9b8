"""With vision on: how far a run's rivals have come, and what their reviews revealed.

Rivals meet through their saved steps, so they may play on different workers, and what a run sees
does not depend on who was faster.
"""

import enum
from collections import defaultdict
from collections.abc import Sequence

from matches.models import Run, Step
from matches.referee.steps import HandedIn, Revealed, read_step
from roster.strategies.seat import Snapshot
from tournaments.models import Job

Question = tuple[Sequence[int], int]
"""The rivals' runs, and how many tasks they must have answered."""


class Behind(enum.Enum):
    """Why there is nothing to see yet."""

    PLAYING = enum.auto()
    QUEUED = enum.auto()
    STALLED = enum.auto()


def look(questions: Sequence[Question]) -> list[tuple[Snapshot, ...] | Behind]:
    run_ids = {run_id for rivals, _ in questions for run_id in rivals}
    open_runs = Run.objects.filter(id__in=run_ids, state=Run.State.OPEN)
    playing = dict(open_runs.values_list("id", "job__state"))
    answered: dict[int, int] = defaultdict(int)
    reveals: dict[int, list[Snapshot]] = defaultdict(list)
    steps = Step.objects.filter(run_id__in=run_ids, kind__in=(HandedIn.kind, Revealed.kind))
    rows = steps.order_by("id").values_list("run_id", "data__answered", "data__snapshot")
    for run_id, count, snapshot in rows:
        if snapshot is None:
            answered[run_id] = max(answered[run_id], count)
        else:
            step = read_step(Revealed.kind, {"snapshot": snapshot})
            assert isinstance(step, Revealed)
            reveals[run_id].append(step.snapshot)

    def answer(rivals: Sequence[int], needed: int) -> tuple[Snapshot, ...] | Behind:
        states = {playing[run] for run in rivals if run in playing and answered[run] < needed}
        if Job.State.STALLED in states:
            return Behind.STALLED
        if states:
            return Behind.QUEUED if Job.State.WAITING in states else Behind.PLAYING
        earlier = ([seen for seen in reveals[run] if seen.answered < needed] for run in rivals)
        return tuple(seen[-1] for seen in earlier if seen)

    return [answer(*question) for question in questions]
