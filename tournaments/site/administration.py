"""What an admin can do to boards, task sets and other admins. Each action is logged."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F

from matches.boards import create_board, set_hidden
from matches.files import Row
from matches.models import Board, Purpose, Round, Task, TaskSet, restamp, restamp_boards
from matches.rounds import note_read
from matches.tasks import sets, starter
from matches.tasks.importing import ImportReport, check_slug, import_tasks
from matches.tasks.sets import set_public
from roster.errors import Refused
from roster.keys import seal
from roster.models import Endpoint
from roster.wording import counted
from tournaments.models import Job, Tournament
from tournaments.queue import jobs
from tournaments.scheduling.controls import log


@transaction.atomic
def make_board(
    slug: str, task_set: TaskSet, actor: User, judge: Endpoint | None = None, **rules: Any
) -> Board:
    """Make a board. With `previous` among the rules, make that board's next season and close it."""
    check_slug(slug, "The board's name")
    if Board.objects.filter(slug=slug).exists():
        raise Refused(f"There is already a board named {slug}.")
    previous = rules.get("previous")
    if previous:
        previous = Board.objects.select_for_update().get(id=previous.id)
        if following := next_season(previous):
            raise Refused(f"The board {previous} already has a next season, {following}.")
        if not previous.closed:
            close_board(previous, actor)
        if rules.get("vision", "off") == "off":
            rules["catch_up_budget"] = previous.catch_up_budget
    board = create_board(slug, task_set, judge=judge, **rules)
    log(actor, f"Made the board {board}{f', the season after {previous}' if previous else ''}.")
    return board


def next_season(board: Board) -> Board | None:
    """A copy that scores the board again also follows it, but holds play older than itself."""
    later = Board.objects.filter(previous=board, purpose=Purpose.RATED).order_by("id")
    return later.exclude(tournaments__starts__lt=F("created")).first()


@transaction.atomic
def close_board(board: Board, actor: User) -> None:
    board = Board.objects.select_for_update().get(id=board.id)
    if board.closed:
        raise Refused(f"The board {board} is already closed.")
    if live := board.tournaments.filter(state__in=Tournament.LIVE, purpose=Purpose.RATED).first():
        raise Refused(f"{live} has not ended. Let it finish, or cancel it, before closing {board}.")
    Board.objects.filter(id=board.id).update(closed=True)
    board.recurrences.update(next_at=None)
    restamp(board.id)
    log(actor, f"Closed the board {board}.")


@transaction.atomic
def hide_board(board: Board, actor: User, hidden: bool) -> None:
    set_hidden(board, hidden)
    log(actor, f"{'Hid' if hidden else 'Showed'} the board {board}.")


@transaction.atomic
def replace_judge_key(board: Board, actor: User, key: str) -> None:
    if board.judge is None:
        raise Refused(f"The board {board} has no judge.")
    Endpoint.objects.filter(id=board.judge.id).update(sealed_key=seal(key), key_env="")
    jobs.wake(Job.objects.filter(tournament__board=board, our_fault=True))
    log(actor, f"Replaced the key of the judge of {board}.")


def add_tasks(rows: Iterable[Row], slug: str, actor: User, **details: object) -> ImportReport:
    task_set, report = import_tasks(rows, slug, **details)
    access = "public" if task_set.public else "private"
    log(actor, f"Added {counted(len(report.added), 'task')} to the {access} set {task_set}.")
    return report


@transaction.atomic
def describe_tasks(task_set: TaskSet, actor: User, *, public: bool, credit: str) -> None:
    TaskSet.objects.filter(id=task_set.id).update(credit=credit)
    set_public(task_set, public)
    access = "public" if public else "private"
    log(actor, f"Set the task set {task_set} to {access}, with the credit “{credit}”.")


@transaction.atomic
def rename_tasks(task_set: TaskSet, actor: User, slug: str) -> None:
    check_slug(slug, "The task set's name")
    _require_own_set(task_set)
    if slug == task_set.slug:
        return
    if slug == starter.SLUG or TaskSet.objects.filter(slug=slug).exists():
        raise Refused(f"There is already a task set named {slug}.")
    log(actor, f"Renamed the task set {task_set} to {slug}.")
    task_set.slug = slug
    task_set.save(update_fields=["slug"])
    restamp_boards(task_set=task_set)


def require_deletable(task_set: TaskSet) -> None:
    _require_own_set(task_set)
    if board := task_set.boards.filter(rounds__isnull=False).first():
        raise Refused(
            f"The board {board} has drawn tasks from {task_set}, and its results need them. "
            f"You can make the set private, or withdraw tasks."
        )
    if (
        board := Board.objects.filter(previous__task_set=task_set)
        .exclude(task_set=task_set)
        .first()
    ):
        raise Refused(f"The board {board} is the next season of a board on {task_set}.")


@transaction.atomic
def delete_tasks(task_set: TaskSet, actor: User) -> None:
    """Delete a set from which nothing was drawn, with the boards that were made on it."""
    boards = list(task_set.boards.select_for_update().order_by("-id"))
    require_deletable(task_set)
    judges = list(Endpoint.objects.filter(id__in=task_set.boards.values("versions__judge")))
    along = "".join(f", and the board {board}" for board in boards)
    log(actor, f"Deleted the task set {task_set}{along}.")
    for row in (*boards, *judges, task_set):
        row.delete()


def _require_own_set(task_set: TaskSet) -> None:
    if task_set.slug == starter.SLUG:
        raise Refused("Practice runs need the starter set, so it stays as it is.")
    trained = Round.objects.filter(purpose=Purpose.TRAINING).values_list("task_ids__0", flat=True)
    if task_set.boards.filter(purpose=Purpose.EXPERIMENT) or task_set.tasks.filter(
        id__in=[*trained]
    ):
        raise Refused(f"An experiment or a team's training finds {task_set} by its name.")


def set_withdrawn(task: Task, actor: User, withdrawn: bool) -> None:
    if task.withdrawn != withdrawn:
        sets.set_withdrawn(task, withdrawn)
        log(actor, f"{'Withdrew' if withdrawn else 'Restored'} the task {task} of {task.task_set}.")


def user_named(name: str) -> User:
    """Find an active user by a name in any case. The exact spelling wins."""
    users = User.objects.filter(is_active=True, username__iexact=name.replace("\0", " "))
    if user := min(users, key=lambda each: each.username != name, default=None):
        return user
    raise Refused("Nobody has that username. They must sign up first.")


@transaction.atomic
def set_admin(user: User, actor: User, admin: bool) -> None:
    if not admin and (user == actor or user.is_superuser):
        raise Refused("You cannot remove yourself or the site's first admin.")
    if not User.objects.filter(id=user.id, is_staff=not admin).update(is_staff=admin):
        raise Refused(f"{user} is {'already' if admin else 'not'} an admin.")
    if not admin:
        note_read(user, Round.objects.all())
    log(actor, f"Made {user} an admin." if admin else f"Removed {user} from the admins.")
