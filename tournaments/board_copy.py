"""Writes a closed copy of a board's finished play, with new verdicts on its answers."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import orjson
from django.db.models import Model
from django.utils import timezone

from matches import scoring
from matches.bulk import as_json
from matches.cases import Verdict
from matches.detector_versions import DetectorSpec
from matches.models import Answer, Board, Round, Run, Step
from matches.referee.steps import HandedIn
from matches.runs import stored_claims
from tournaments.models import Job, Tournament

M = TypeVar("M", bound=Model)
Verdicts = Mapping[tuple[int, int], Verdict]
"""By the ids of the old run and the task. An answer without one is copied as it is."""


def new_board(old: Board, slug: str, choice: DetectorSpec) -> Board:
    """Not saved yet."""
    board = _copy(old, slug=slug, previous_id=old.id, closed=True, stamp=uuid.uuid4())
    board.created = timezone.now()
    board.detector, board.judge = choice.name, choice.judge
    board.detector_options = dict(choice.options)
    return board


def copy_rounds(
    board: Board, runs: Mapping[Round, Sequence[Run]], verdicts: Verdicts
) -> dict[int, Round]:
    """Returns the copies, by the ids of their originals."""
    board.skipped.set(board.previous.withdrawn_tasks() if board.previous else ())
    return {old.id: _copy_round(board, old, each, verdicts) for old, each in runs.items()}


def copy_tournaments(old: Board, board: Board, rounds: Mapping[int, Round]) -> None:
    """Those that have a copied round. None is live, and none has spent anything."""
    for original in old.tournaments.order_by("id"):
        ids = original.rounds.values_list("id", flat=True)
        if copied := [rounds[id_] for id_ in ids if id_ in rounds]:
            tournament = _copy(original, board_id=board.id, fingerprint="", recurrence_id=None)
            if tournament.state in Tournament.LIVE:
                tournament.state, tournament.paused = Tournament.State.FINISHED, None
                tournament.finished = timezone.now()
            tournament.save()
            tournament.rounds.set(copied)
            for job in original.jobs.order_by("id"):
                copy = tournament.jobs.create(agent_id=job.agent_id, state=Job.State.DONE)
                job.runs.filter(round__board=board).update(job=copy)


def _copy_round(board: Board, old: Round, runs: Sequence[Run], verdicts: Verdicts) -> Round:
    round_ = _copy(old, board_id=board.id, stamp=uuid.uuid4())
    round_.save()
    copies = Run.objects.bulk_create(
        _copy(run, round_id=round_.id, measures=_measures(run, old.task_ids, verdicts))
        for run in runs
    )
    ids = {run.id: copy.id for run, copy in zip(runs, copies, strict=True)}
    if old.lineups is not None:
        round_.lineups = [[ids[run_id] for run_id in lineup] for lineup in old.lineups]
        round_.save(update_fields=["lineups"])
    Answer.objects.bulk_create(
        _answer(answer, ids[answer.run_id], verdicts.get((answer.run_id, answer.task_id)))
        for answer in Answer.objects.filter(run__in=runs).order_by("id")
    )
    Step.objects.bulk_create(
        _step(step, ids[step.run_id], verdicts.get((step.run_id, old.task_ids[step.position])))
        for step in Step.objects.filter(run__in=runs).order_by("id")
    )
    return round_


def _measures(run: Run, task_ids: Iterable[int], verdicts: Verdicts) -> bytes:
    measures = scoring.unpack(run.measures).copy()
    for position, task_id in enumerate(task_ids):
        if verdict := verdicts.get((run.id, task_id)):
            measures[position, [scoring.H, scoring.VALID]] = verdict.h, verdict.valid
    return scoring.pack(measures)


def _answer(old: Answer, run_id: int, verdict: Verdict | None) -> Answer:
    answer = _copy(old, run_id=run_id)
    if verdict:
        answer.h, answer.valid, answer.reason = verdict.h, verdict.valid, verdict.reason
        answer.claims = stored_claims(verdict)
    return answer


def _step(old: Step, run_id: int, verdict: Verdict | None) -> Step:
    """A review keeps its old score, which is the one that the agent saw and acted on."""
    step = _copy(old, run_id=run_id)
    if verdict and step.kind == HandedIn.kind:
        step.data = step.data | {"verdict": orjson.loads(as_json(verdict))}
    return step


def _copy(row: M, **changes: object) -> M:
    columns = [field.attname for field in row._meta.concrete_fields if not field.primary_key]
    return type(row)(**{name: getattr(row, name) for name in columns} | changes)
