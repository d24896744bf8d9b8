"""An unrated run on a task set's practice tasks, which shows an owner how the agent plays."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from matches.boards import create_board
from matches.detector_versions import detector_of
from matches.models import Board, Purpose, Run, TaskSet
from matches.rounds import practice_tasks
from matches.tasks import starter
from matches.tasks.sets import PRACTICE_TASKS
from roster.errors import Refused
from roster.models import Agent
from tournaments.models import Tournament
from tournaments.scheduling.round_robin import enter, incompatibility

TIME_ALLOWED = timedelta(minutes=10)
MOST_PER_HOUR = 20
MOST_REVIEWS = 31


@transaction.atomic
def practise(agent: Agent) -> Tournament:
    now = timezone.now()
    practices = Tournament.objects.filter(purpose=Purpose.PRACTICE)
    if _live(agent).filter(jobs__state__in=("waiting", "running")).exists():
        raise Refused("Its last practice run has not ended.")
    recent = practices.filter(jobs__agent__owner=agent.owner, starts__gt=now - timedelta(hours=1))
    if recent.count() >= MOST_PER_HOUR:
        raise Refused(f"You can start {MOST_PER_HOUR} practice runs an hour. Try again later.")
    call_off(agent)
    board = practice_board(agent)
    # Training a team can have set many more aside.
    task_ids = practice_tasks(board)[-PRACTICE_TASKS:]
    round_ = board.rounds.create(name="practice", task_ids=task_ids, purpose=Purpose.PRACTICE)
    tournament = board.tournaments.create(
        name="Practice", purpose=Purpose.PRACTICE, starts=now, deadline=now + TIME_ALLOWED
    )
    enter(tournament, [round_], [agent])
    return tournament


def call_off(agent: Agent) -> None:
    _live(agent).update(state=Tournament.State.CANCELLED)


def _live(agent: Agent) -> QuerySet[Tournament]:
    practices = Tournament.objects.filter(purpose=Purpose.PRACTICE, jobs__agent=agent)
    return practices.filter(state__in=Tournament.LIVE)


def latest(agent: Agent) -> Tournament | None:
    return (
        Tournament.objects.filter(purpose=Purpose.PRACTICE, jobs__agent=agent).order_by("id").last()
    )


def finished_run(practice: Tournament | None) -> Run | None:
    if practice is None:
        return None
    return Run.objects.filter(job__tournament=practice, state=Run.State.DONE).first()


def open_boards() -> QuerySet[Board]:
    """List the newest first and those made for practice last, leaving out other hidden ones."""
    ours = Q(hidden=False) | Q(purpose=Purpose.PRACTICE)
    return Board.objects.filter(ours, closed=False, imported=False).order_by("hidden", "-id")


def _scores_today(board: Board) -> bool:
    """A practice run should neither wait for a board's rescoring nor set one off."""
    try:
        return detector_of(board).version == board.detector_version
    except Refused:
        return False


def practice_board(agent: Agent) -> Board:
    """Find the newest open board whose tasks a stranger may see, at no cost to the operator."""
    for board in open_boards().filter(task_set__public=True, ranked_by__judge=None):
        if _scores_today(board) and not incompatibility(board, agent) and practice_tasks(board):
            return board
    starter.install()
    task_set = TaskSet.objects.get(slug=starter.SLUG)
    slug = f"practice-{timezone.now():%Y%m%d%H%M%S%f}"
    return create_board(
        slug, task_set, "lexical", purpose=Purpose.PRACTICE, hidden=True, review_budget=MOST_REVIEWS
    )
