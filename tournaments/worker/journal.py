"""All that a playing job writes, committed in batches and guarded by its lease."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction

from matches.bulk import as_json, insert
from matches.detectors.ballots import Marks
from matches.models import Board, JudgeMarks, Step, restamp
from matches.referee.run import Place
from matches.referee.steps import Called, StepData
from matches.referee.task_result import WITHDRAWN, TaskResult
from matches.runs import OpenRun, Verdicts, finish_runs, save_steps, store_scores
from roster.models import Agent
from tournaments.queue import limits
from tournaments.queue.jobs import Lease, lock_boards
from tournaments.queue.limits import Instruction
from tournaments.worker import ledger
from tournaments.worker.connections import Connection, EndpointConfig


@dataclass(frozen=True, slots=True)
class Asking:
    """Writes nothing, and only asks whether to go on."""

    lease: Lease


@dataclass(frozen=True, slots=True)
class StepTaken:
    lease: Lease
    run_id: int
    place: Place
    step: StepData
    connections: Sequence[Connection]
    freezes: int | None = None
    """The agent, if this may be its first rated step."""


@dataclass(frozen=True, slots=True)
class RunFinished:
    lease: Lease
    board: Board
    run: OpenRun
    outcomes: Sequence[TaskResult]


@dataclass(frozen=True, slots=True)
class RunsScored:
    """New scores for stored runs of one round, by the version that `board` is seen with."""

    lease: Lease
    board: Board
    round_id: int
    verdicts: Verdicts


@dataclass(frozen=True, slots=True)
class JudgeCalled:
    """A call to an LLM judge, with the marks that it gave, if they could be read."""

    lease: Lease
    config: EndpointConfig
    call: Called
    digest: str
    marks: Marks | None


@dataclass(frozen=True, slots=True)
class Billed:
    """A call for the ledger that left no step: it stalled, was cancelled or was a probe."""

    lease: Lease
    config: EndpointConfig
    call: Called
    judge: bool


Entry = Asking | Billed | StepTaken | JudgeCalled
Result = RunFinished | RunsScored


@transaction.atomic
def commit(entries: Sequence[Entry]) -> list[Instruction]:
    """Write the entries whose lease still holds, and tell each one's job what to do next."""
    held = limits.still_held({entry.lease for entry in entries})
    kept = [entry for entry in entries if entry.lease in held]
    _save_steps([entry for entry in kept if isinstance(entry, StepTaken)])
    _save_marks([entry for entry in kept if isinstance(entry, JudgeCalled)])
    for entry in kept:
        if isinstance(entry, Billed):
            ledger.add([(entry.lease.job_id, entry.config, entry.call)], judge=entry.judge)
    return _instructions(entries, held)


@transaction.atomic
def commit_results(entries: Sequence[Result]) -> list[Instruction]:
    """Do as `commit`, for what changes the standings. A second try changes nothing more."""
    lock_boards({entry.board.id for entry in entries})
    held = limits.still_held({entry.lease for entry in entries})
    kept = [entry for entry in entries if entry.lease in held]
    finished = defaultdict(list)
    for entry in kept:
        if isinstance(entry, RunFinished):
            finished[entry.board].append((entry.run, entry.outcomes))
    for board, runs in finished.items():
        finish_runs(board, runs)
    for entry in kept:
        if isinstance(entry, RunsScored):
            restamp(entry.board.id, [entry.round_id])
            store_scores(entry.board.version, entry.verdicts)
    return _instructions(entries, held)


def _instructions(
    entries: Sequence[Entry | Result], held: Mapping[Lease, limits.Terms]
) -> list[Instruction]:
    instructions = limits.instructions(held)
    return [instructions.get(entry.lease, Instruction.LOST) for entry in entries]


def commit_again(entries: Sequence[Entry]) -> list[Instruction]:
    """Commit after a lost connection, leaving out steps that the first try did save."""
    steps = Step.objects.filter(run_id__in={e.run_id for e in entries if isinstance(e, StepTaken)})
    saved = set(steps.values_list("run_id", "position", "number"))

    marked = JudgeMarks.objects.in_bulk([e.digest for e in entries if isinstance(e, JudgeCalled)])

    def is_saved(entry: Entry) -> bool:
        if isinstance(entry, JudgeCalled):
            return entry.digest in marked
        return isinstance(entry, StepTaken) and (entry.run_id, *entry.place) in saved

    return commit([Asking(entry.lease) if is_saved(entry) else entry for entry in entries])


def _save_steps(taken: list[StepTaken]) -> None:
    save_steps((each.run_id, each.place, each.step) for each in taken)
    ledger.add(
        (each.lease.job_id, each.connections[each.step.member].config, each.step)
        for each in taken
        if isinstance(each.step, Called) and each.step.reply.failure != WITHDRAWN
    )
    if agent_ids := [each.freezes for each in taken if each.freezes]:
        Agent.objects.filter(id__in=agent_ids).update(played=True)


def _save_marks(calls: list[JudgeCalled]) -> None:
    if calls:
        rows = [(each.digest, as_json(list(each.marks))) for each in calls if each.marks]
        insert(JudgeMarks, ("digest", "marks"), rows)
        ledger.add(((each.lease.job_id, each.config, each.call) for each in calls), judge=True)
