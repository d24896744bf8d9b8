"""Reading a run's state from the database, and writing what the referee found."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import orjson
from django.db import connection
from django.utils import timezone

from matches import scoring
from matches.bulk import as_json, insert, select
from matches.cases import Brief, Kind, Verdict
from matches.models import (
    Answer,
    Board,
    DetectorVersion,
    Dispute,
    Run,
    Score,
    Scorecard,
    Step,
    Task,
    restamp,
)
from matches.referee.run import SUPPORTED, Place
from matches.referee.steps import StepData, read_step
from matches.referee.task_result import UNMARKED, WITHDRAWN, TaskResult
from matches.rounds import close_rounds

RUNS_AT_ONCE = 200
_COSTS = scoring.FIELDS[scoring.CALLS :]

Verdicts = Mapping[int, Mapping[int, Verdict]]
"""By the ids of a run and of a task. A run's are in the order of its round's tasks."""


class NewAnswer(NamedTuple):
    """The columns of an `Answer`."""

    run_id: int
    task_id: int
    text: str
    failure: str
    calls: float | None
    tokens: float | None
    reviews: float
    seconds: float | None
    usd: float | None


@dataclass(frozen=True, slots=True)
class OpenRun:
    id: int
    round_id: int
    task_ids: list[int]
    endpoint_ids: list[int]
    rival_ids: list[int]
    """The runs that it plays side by side with, if vision is on."""


def briefs_of(board: Board, task_ids: Sequence[int]) -> list[Brief]:
    kind, briefs = cast(Kind, board.kind), {}
    columns = ("id", "text", "question", "answers", "chunks", "unanswerable")
    for id_, text, question, answers, chunks, unanswerable in select(Task, columns, "id", task_ids):
        if kind == "summary":
            briefs[id_] = Brief(kind, text)
        else:
            known, spans = tuple(orjson.loads(answers)), tuple(map(tuple, orjson.loads(chunks)))
            briefs[id_] = Brief(kind, text, question, known, spans, unanswerable)
    return [briefs[task_id] for task_id in task_ids]


def saved_steps(run_id: int) -> dict[Place, StepData]:
    rows = select(Step, ("position", "number", "kind", "data"), "run_id", [run_id])
    return {(at, number): read_step(kind, orjson.loads(data)) for at, number, kind, data in rows}


def save_steps(steps: Iterable[tuple[int, Place, StepData]]) -> None:
    rows = [(run_id, *place, step.kind, as_json(step)) for run_id, place, step in steps]
    insert(Step, ("run_id", "position", "number", "kind", "data"), rows)


def finish_runs(board: Board, finished: Sequence[tuple[OpenRun, Sequence[TaskResult]]]) -> None:
    """Store the answers of runs on one board with their scores, which makes their matches count."""
    round_ids = {run.round_id for run, _ in finished}
    # First, because its lock on the board lets only one worker at a time ask if a round is over.
    restamp(board.id, round_ids)
    ended = {
        run.id: dict(zip(run.task_ids, map(_unless_withdrawn, results), strict=True))
        for run, results in finished
        if _end_if_open(run, results)
    }
    store_answers(
        NewAnswer(run_id, task, r.text, r.failure, r.calls, r.tokens, r.reviews, r.seconds, r.usd)
        for run_id, by_task in ended.items()
        for task, r in by_task.items()
    )
    verdicts = {run: {task: r.verdict for task, r in each.items()} for run, each in ended.items()}
    store_scores(board.version, verdicts)
    close_rounds(round_ids)


def _end_if_open(run: OpenRun, results: Sequence[TaskResult]) -> bool:
    estimated = any(step.reply.estimated for each in results for step in each.paid)
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    totals: list[int | str | None] = [len(results), as_json(_usage(run, results)), estimated, now]
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {Run._meta.db_table} "
            "SET answered = %s, usage = %s, estimated = %s, finished = %s, state = %s "
            "WHERE id = %s AND state = %s",
            [*totals, Run.State.DONE.value, run.id, Run.State.OPEN.value],
        )
        return bool(cursor.rowcount)


def store_answers(answers: Iterable[NewAnswer]) -> None:
    insert(Answer, NewAnswer._fields, answers)


def store_scores(
    version: DetectorVersion, verdicts: Verdicts, recorded: Mapping[int, object] | None = None
) -> None:
    """Give stored answers their scores, and their runs a scorecard. The caller restamps.

    `recorded` holds each run's traits, where those were measured elsewhere.
    """
    run_ids, skipped = list(verdicts), set()
    for start in range(0, len(run_ids), RUNS_AT_ONCE):
        some = run_ids[start : start + RUNS_AT_ONCE]
        rows = select(Answer, ("run_id", "task_id", "id", *_COSTS), "run_id", some)
        answers = {row[:2]: row[2:] for row in rows}
        scores, cards = [], []
        for run_id in some:
            measures = []
            for task_id, v in verdicts[run_id].items():
                answer_id, *costs = answers[run_id, task_id]
                scores.append(
                    (answer_id, version.id, v.h, v.valid, v.reason, _claims(v), v.abstained)
                )
                measures.append((*_measured(v.h, v.valid, v.reason), *costs))
                if v.reason == WITHDRAWN:
                    skipped.add(task_id)
            traits = recorded[run_id] if recorded else list(map(_traits, verdicts[run_id].values()))
            cards.append((run_id, version.id, scoring.pack(measures), scoring.pack(traits)))
        insert(Score, ("answer_id", "version_id", *Score.FIELDS), scores)
        insert(Scorecard, ("run_id", "version_id", "measures", "traits"), cards)
        for ruled in Dispute.objects.filter(answer__run__in=some, h__isnull=False):
            repack(ruled.answer)
    if skipped:
        version.skipped.add(*skipped)


def repack(answer: Answer) -> None:
    """Replace its run's scorecards by ones with the answer's H in force. The caller restamps."""
    position = answer.run.round.task_ids.index(answer.task_id)
    for card in Scorecard.objects.filter(run=answer.run_id):
        in_force = Answer.objects.corrected(card.version_id).get(id=answer.id)
        reason = "" if in_force.corrected else in_force.reason
        measures = scoring.unpack(card.measures).copy()
        measures[position, [scoring.H, scoring.VALID]] = _measured(
            in_force.h, in_force.valid, reason
        )
        card.replace(measures)


def _measured(h: float, valid: bool, reason: str) -> tuple[float, bool]:
    """An answer that a judge did not mark has passed the checks, and its H is unknown."""
    return (math.nan, True) if reason == UNMARKED else (h, valid)


def _unless_withdrawn(result: TaskResult) -> TaskResult:
    """An agent that was denied a call gave no answer that could count, whatever it handed in."""
    if any(step.reply.failure == WITHDRAWN for step in result.paid):
        return replace(result, failure=WITHDRAWN, verdict=Verdict(0.0, WITHDRAWN))
    return result


def _usage(run: OpenRun, outcomes: Sequence[TaskResult]) -> dict[str, list[int]]:
    counts = defaultdict(list)
    for step in (step for outcome in outcomes for step in outcome.paid):
        key, used = str(run.endpoint_ids[step.member]), step.reply.usage
        counts[key].append((used.input, used.output, used.cache_read, used.cache_write))
    return {key: list(map(sum, zip(*rows, strict=True))) for key, rows in counts.items()}


def _claims(verdict: Verdict) -> str:
    return as_json([(c.span, round(c.support, 3), c.evidence) for c in verdict.claims])


def _traits(verdict: Verdict) -> tuple[float | None, ...]:
    if verdict.reason == UNMARKED:
        return verdict.words, verdict.copied, None, None, None
    doubted = any(claim.support < SUPPORTED for claim in verdict.claims) if verdict.claims else None
    bluffed = not verdict.abstained if verdict.unanswerable else None
    dodged = verdict.abstained if verdict.unanswerable is False else None
    return verdict.words, verdict.copied, doubted, bluffed, dodged
