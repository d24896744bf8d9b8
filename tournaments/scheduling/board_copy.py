"""Copies a board's finished play, without its scores, for another detector to score."""

import uuid
from typing import TypeVar

from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from matches.detector_versions import DetectorSpec, version_for
from matches.models import Answer, Board, Dispute, Purpose, Round, Ruling, Run, Step
from matches.tasks.importing import check_slug
from roster.errors import Refused
from tournaments.models import Job, Tournament

M = TypeVar("M", bound=Model)


@transaction.atomic
def copy_board(old: Board, slug: str, spec: DetectorSpec) -> Board:
    """Make a closed, hidden board of the rounds that are over. It is to rank by `spec`."""
    check_slug(slug, "The new board's name")
    if Board.objects.filter(slug=slug).exists():
        raise Refused(f"There is already a board {slug}. Choose another name for the new one.")
    rounds = old.rounds.filter(purpose=Purpose.RATED, over=True).order_by("id")
    if not rounds:
        raise Refused(f"The board {old} has no finished round to score again.")
    board = _copy(
        old, slug=slug, previous_id=old.id, closed=True, hidden=True, created=timezone.now()
    )
    board.save()
    board.rank_by(version_for(board, spec))
    jobs: dict[int | None, int] = {}
    tournaments = {}
    for original in Tournament.objects.filter(rounds__in=rounds).distinct().order_by("id"):
        tournaments[original.id] = tournament = _copy_tournament(original, board)
        for job in original.jobs.order_by("id"):
            jobs[job.id] = tournament.jobs.create(agent_id=job.agent_id, state=Job.State.DONE).id
    for round_ in rounds:
        played_in = round_.tournaments.values_list("id", flat=True)
        _copy_round(round_, board, jobs).tournaments.set(tournaments[id_] for id_ in played_in)
    return board


def _copy_tournament(old: Tournament, board: Board) -> Tournament:
    """The copy is not live, and has spent nothing."""
    tournament = _copy(
        old, board_id=board.id, fingerprint="", recurrence_id=None, scored_by_id=None
    )
    if tournament.state in Tournament.LIVE:
        tournament.state, tournament.paused = Tournament.State.FINISHED, None
        tournament.finished = timezone.now()
    tournament.save()
    return tournament


def _copy_round(old: Round, board: Board, jobs: dict[int | None, int]) -> Round:
    round_ = _copy(old, board_id=board.id, stamp=uuid.uuid4())
    round_.save()
    runs = list(old.runs.exclude(state=Run.State.OPEN).order_by("id"))
    copies = Run.objects.bulk_create(
        _copy(run, round_id=round_.id, job_id=jobs.get(run.job_id)) for run in runs
    )
    ids = {run.id: copy.id for run, copy in zip(runs, copies, strict=True)}
    if old.lineups is not None:
        ended = (lineup for lineup in old.lineups if ids.keys() >= set(lineup))
        round_.lineups = [[ids[run_id] for run_id in lineup] for lineup in ended]
        round_.save(update_fields=["lineups"])
    answers = Answer.objects.filter(run__in=runs).order_by("id")
    Answer.objects.bulk_create(_copy(each, run_id=ids[each.run_id]) for each in answers)
    for dispute in Dispute.objects.filter(answer__in=answers, h__isnull=False):
        _copy_correction(dispute, ids[dispute.answer.run_id])
    steps = Step.objects.filter(run__in=runs).order_by("id")
    Step.objects.bulk_create(_copy(each, run_id=ids[each.run_id]) for each in steps)
    return round_


def _copy_correction(old: Dispute, run_id: int) -> None:
    answer = Answer.objects.get(run=run_id, task=old.answer.task_id)
    dispute = _copy(old, answer_id=answer.id, board_id=answer.run.round.board_id)
    dispute.save()
    rulings = old.rulings.order_by("id")
    Ruling.objects.bulk_create(_copy(each, dispute_id=dispute.id) for each in rulings)


def _copy(row: M, **changes: object) -> M:
    columns = [field.attname for field in row._meta.concrete_fields if not field.primary_key]
    return type(row)(**{name: getattr(row, name) for name in columns} | changes)
