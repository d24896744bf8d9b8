"""Scoring a board's stored answers by another detector version. No agent is called.

A rescoring is a tournament with one job. So workers lease it, it resumes where it stopped, and a
judge's calls are held to its budget.
"""

from collections.abc import Collection
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from matches.detector_versions import DetectorSpec, detector_of, outdated, version_for
from matches.models import Board, DetectorVersion, Purpose, Run, Step
from matches.referee.steps import HandedIn
from matches.rounds import recount, tasks_in
from roster.errors import Refused
from roster.models import Agent
from tournaments.models import Event, Job, Rescoring, Spend, Tournament
from tournaments.queue import limits
from tournaments.scheduling import controls

TIME_ALLOWED = timedelta(days=3650)
JUDGE_DOLLARS = 5
"""The budget that forms suggest, and that of an upgrade for a tournament without one."""


def live(board: Board) -> QuerySet[Tournament]:
    return board.tournaments.filter(purpose=Purpose.RESCORING, state__in=Tournament.LIVE)


def moving(board: Board) -> Tournament | None:
    """Return the rescoring at whose end the board will rank by another version."""
    return live(board).filter(rescoring__adopts=True).first()


@transaction.atomic
def start(
    board: Board,
    spec: DetectorSpec,
    *,
    adopt: bool = False,
    agent_ids: Collection[int] | None = None,
    budget: float | None = None,
    actor: User | None = None,
) -> Tournament:
    """Schedule or resume the scoring of all that today's version of the detector has not scored.

    With `adopt` the board then ranks by it. Otherwise it is a second opinion, on `agent_ids`.
    """
    board = Board.objects.select_for_update().get(id=board.id)
    if board.imported:
        raise Refused(f"The board {board} holds imported results, without passages to judge by.")
    if adopt and agent_ids is not None:
        raise Refused("A board can rank by a detector only once it has scored every agent.")
    version = version_for(board, spec)
    _require_references(board, spec)
    under_way = moving(board)
    if adopt and under_way and under_way.scored_by != version:
        raise Refused(f"{board} is already moving to {under_way.scored_by}. Stop that first.")
    tournament = live(board).filter(scored_by=version).first() or _schedule(board, version, actor)
    if adopt or tournament != under_way:
        chosen = None if agent_ids is None else sorted(agent_ids)
        Rescoring.objects.update_or_create(
            {"adopts": adopt, "agent_ids": chosen}, tournament=tournament
        )
    controls.restart(tournament, TIME_ALLOWED, budget)
    return tournament


def upgrade(tournament: Tournament) -> Tournament | None:
    """Return the rescoring that must end before the tournament plays, and start one if it is due.

    A worker with an older release must not undo an upgrade, so no board goes back by itself.
    """
    board = tournament.board
    if under_way := moving(board):
        return under_way
    if not outdated(board):
        return None
    earlier = board.versions.filter(id__lt=board.version.id, name=board.detector)
    if earlier.filter(version=detector_of(board).version).exists():
        return None
    with transaction.atomic():
        work = start(board, DetectorSpec.of(board.version), adopt=True, budget=_left(tournament))
        Rescoring.objects.filter(tournament=work).update(payer=tournament)
    return work


def go_on(work: Tournament, waiting: Tournament) -> None:
    """Set a stalled or paused rescoring going, for a command that is run again."""
    pays = work.rescoring.payer_id == waiting.id and waiting.budget is not None
    controls.restart(work, TIME_ALLOWED, _left(waiting) if pays else work.budget)


def _left(tournament: Tournament) -> float:
    if tournament.budget is None:
        return JUDGE_DOLLARS
    return max(tournament.budget - limits.spent(job__tournament=tournament), 0)


def start_upgrades() -> None:
    going = (Tournament.State.SCHEDULED, Tournament.State.RUNNING)
    due = Tournament.objects.filter(state__in=going).exclude(purpose=Purpose.RESCORING)
    for tournament in due.select_related("board__ranked_by__judge"):
        if outdated(tournament.board):
            upgrade(tournament)


def conclude(rescoring: Rescoring) -> bool:
    """Act on a rescoring whose job is done, inside a transaction. Returns whether it is over."""
    if not rescoring.adopts:
        return True
    tournament = rescoring.tournament
    board = Board.objects.select_for_update().get(id=tournament.board_id)
    # Jobs that began before the rescoring did still score by the old version.
    if Job.objects.filter(tournament__board=board, state=Job.State.RUNNING).exists():
        return False
    if rescoring.unscored().exists():
        tournament.jobs.update(state=Job.State.WAITING)
        return False
    if (version := tournament.scored_by) and version != board.ranked_by:
        board.rank_by(version)
        # A run that resumes then has these answers judged anew. It keeps its replies and reviews.
        half_played = Run.objects.filter(round__board=board, state=Run.State.OPEN)
        Step.objects.filter(run__in=half_played, kind=HandedIn.kind).delete()
        recount([board])
        text = f"The board {board} now ranks by {version}, version {version.version}."
        Event.objects.create(tournament=tournament, text=text)
    if rescoring.payer and (job := rescoring.payer.jobs.first()):
        _pass_on(Spend.objects.filter(job__tournament=tournament), job)
    return True


def _pass_on(spend: QuerySet[Spend], job: Job) -> None:
    for row in spend:
        for same in job.spend.filter(endpoint=row.endpoint_id, day=row.day, model=row.model):
            row.calls, row.tokens = row.calls + same.calls, row.tokens + same.tokens
            row.usd = (row.usd or 0) + same.usd if same.usd else row.usd
            same.delete()
        row.job = job
        row.save()


def _schedule(board: Board, version: DetectorVersion, actor: User | None) -> Tournament:
    name = f"Scoring {board} with {version}"[:100]
    tournament = board.tournaments.create(
        name=name, purpose=Purpose.RESCORING, scored_by=version, deadline=timezone.now()
    )
    # A job needs an agent. This one has no endpoint, and no board has its scope for a slug.
    stand_in = Agent.objects.create(
        scope=f"{Purpose.RESCORING}:{tournament.id}", name=name, state=Agent.State.DRAFT
    )
    tournament.jobs.create(agent=stand_in)
    Event.objects.create(actor=actor, tournament=tournament, text=f"Began: {name}.")
    return tournament


def _require_references(board: Board, spec: DetectorSpec) -> None:
    if spec.needs_answers:
        used = tasks_in(board.rounds.all())
        tasks = board.task_set.tasks.filter(answers=[], unanswerable=False).values_list("id", "key")
        if bare := [key for task_id, key in tasks if task_id in used]:
            raise Refused(
                f"The detector {spec.name!r} needs reference answers, which {len(bare):,} of "
                f"the tasks played on {board} lack, such as {bare[0]!r}."
            )
