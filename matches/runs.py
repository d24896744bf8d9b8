"""Reading a run's state from the database, and writing what the referee found."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.utils import timezone

from matches import scoring
from matches.bulk import as_json, insert
from matches.cases import Brief, Verdict
from matches.models import Answer, Board, Run, Step, Task, restamp
from matches.referee.run import Place
from matches.referee.steps import StepData, read_step
from matches.referee.task_result import TaskResult
from matches.rounds import close_rounds

ANSWER_COLUMNS = ("run_id", "task_id", "text", "reason", "claims", *scoring.FIELDS)


@dataclass(frozen=True, slots=True)
class OpenRun:
    id: int
    round_id: int
    task_ids: list[int]
    endpoint_ids: list[int]
    rival_ids: list[int]
    """The runs that it plays side by side with, if vision is on."""


def briefs_of(board: Board, task_ids: Sequence[int]) -> list[Brief]:
    tasks = Task.objects.in_bulk(task_ids)
    return [tasks[task_id].brief(board.kind) for task_id in task_ids]  # type: ignore[arg-type]


def saved_steps(run_id: int) -> dict[Place, StepData]:
    rows = Step.objects.filter(run_id=run_id).values_list("position", "number", "kind", "data")
    return {(position, number): read_step(kind, data) for position, number, kind, data in rows}


def save_steps(steps: Iterable[tuple[int, Place, StepData]]) -> None:
    rows = [(run_id, *place, step.kind, as_json(step)) for run_id, place, step in steps]
    insert(Step, ("run_id", "position", "number", "kind", "data"), rows)


def finish_runs(board_id: int, finished: Sequence[tuple[OpenRun, Sequence[TaskResult]]]) -> None:
    """Store the answers of runs on one board, which makes their matches count."""
    round_ids = {run.round_id for run, _ in finished}
    # First, because its lock on the board lets only one worker at a time ask if a round is over.
    restamp(board_id, round_ids)
    for run, outcomes in finished:
        numbers = [_numbers(outcome) for outcome in outcomes]
        still_open = Run.objects.filter(id=run.id, state=Run.State.OPEN).update(
            state=Run.State.DONE,
            answered=len(outcomes),
            measures=scoring.pack([[math.nan if x is None else x for x in row] for row in numbers]),
            usage=_usage(run, outcomes),
            estimated=any(step.reply.estimated for o in outcomes for step in o.paid),
            finished=timezone.now(),
        )
        if still_open:
            answers = zip(run.task_ids, outcomes, numbers, strict=True)
            rows = [(run.id, task, *_words(outcome), *row) for task, outcome, row in answers]
            insert(Answer, ANSWER_COLUMNS, rows)
            skipped = [task for task, o in zip(run.task_ids, outcomes, strict=True) if o.skipped]
            Board(id=board_id).skipped.add(*skipped)
    close_rounds(round_ids)


def _usage(run: OpenRun, outcomes: Sequence[TaskResult]) -> dict[str, list[int]]:
    totals: dict[str, list[int]] = {}
    for step in (step for outcome in outcomes for step in outcome.paid):
        key, used = str(run.endpoint_ids[step.member]), step.reply.usage
        more = (used.input, used.output, used.cache_read, used.cache_write)
        totals[key] = [a + b for a, b in zip(totals.get(key, [0] * 4), more, strict=True)]
    return totals


def _numbers(o: TaskResult) -> tuple[float | None, ...]:
    return o.verdict.h, o.verdict.valid, o.calls, o.tokens, o.reviews, o.seconds, o.usd


def _words(outcome: TaskResult) -> tuple[str, str, str]:
    return outcome.text, outcome.verdict.reason, as_json(stored_claims(outcome.verdict))


def stored_claims(verdict: Verdict) -> list[tuple[object, ...]]:
    """As `Answer.claims` holds them."""
    return [(claim.span, round(claim.support, 3), claim.evidence) for claim in verdict.claims]
