"""All that a playing job writes, committed in batches and guarded by its lease."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from matches.outcomes import Outcome
from matches.referee import Place
from matches.runs import OpenRun, finish_runs, save_steps
from matches.steps import StepData
from roster.models import Agent
from tournaments.jobs import Lease, still_held


@dataclass(frozen=True, slots=True)
class StepTaken:
    lease: Lease
    run_id: int
    place: Place
    step: StepData
    freezes: int | None = None
    """The agent, if this may be its first rated step."""


@dataclass(frozen=True, slots=True)
class RunFinished:
    lease: Lease
    board_id: int
    run: OpenRun
    outcomes: Sequence[Outcome]


Entry = StepTaken | RunFinished


@transaction.atomic
def commit(entries: Sequence[Entry]) -> list[bool]:
    """Write the entries whose lease still holds, and say which those were."""
    held = still_held({entry.lease for entry in entries})
    steps, finished = [], defaultdict(list)
    for entry in entries:
        if entry.lease not in held:
            continue
        if isinstance(entry, StepTaken):
            steps.append((entry.run_id, entry.place, entry.step))
            if entry.freezes:
                Agent.objects.filter(id=entry.freezes).update(played=True)
        else:
            finished[entry.board_id].append((entry.run, entry.outcomes))
    save_steps(steps)
    for board_id in sorted(finished):
        finish_runs(board_id, finished[board_id])
    return [entry.lease in held for entry in entries]
