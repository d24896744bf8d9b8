"""What an admin can do to boards, task sets and other admins. Each action is logged."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from matches.boards import create_board, set_hidden
from matches.files import Row
from matches.models import Board, Purpose, Task, TaskSet, restamp
from matches.tasks import sets
from matches.tasks.importing import ImportReport, check_slug, import_tasks
from matches.tasks.sets import set_public
from roster.errors import Refused
from roster.keys import seal
from roster.models import Endpoint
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
    if previous and not previous.closed:
        close_board(previous, actor)
    board = create_board(slug, task_set, judge=judge, **rules)
    log(actor, f"Made the board {board}{f', the season after {previous}' if previous else ''}.")
    return board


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
    log(actor, f"Added {len(report.added):,} tasks to the {access} set {task_set}.")
    return report


@transaction.atomic
def describe_tasks(task_set: TaskSet, actor: User, *, public: bool, credit: str) -> None:
    TaskSet.objects.filter(id=task_set.id).update(credit=credit)
    set_public(task_set, public)
    access = "public" if public else "private"
    log(actor, f"Set the task set {task_set} to {access}, with the credit “{credit}”.")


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
    log(actor, f"Made {user} an admin." if admin else f"Removed {user} from the admins.")
