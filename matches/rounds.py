"""Drawing rounds of tasks that a board has not used, and ending them."""

import random
from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from matches.detector_versions import needs_answers
from matches.models import Board, Purpose, Round, Run, Task, TaskSet
from roster.errors import Refused
from roster.wording import counted

PUBLIC = Q(board__task_set__public=True) | Q(was_public=True)
"""Matches the rounds whose tasks anyone could read, or will once they are over."""


def fresh_tasks(board: Board) -> list[int]:
    """The ids of the tasks that the board can still rate, in the order they were imported."""
    used = drawn_by([board])
    tasks = _fitting(board).exclude(id__in=trained_on(board, board.task_set))
    rows = list(tasks.values_list("id", _identity(board), "practice", "withdrawn"))
    seen = {same for id_, same, practice, gone in rows if id_ in used or practice or gone}
    fresh = []
    for task_id, same, *_ in rows:
        if same not in seen:
            seen.add(same)
            fresh.append(task_id)
    return fresh


def trained_on(board: Board, task_set: TaskSet) -> list[int]:
    """The set's tasks on passages that the board's teams have trained on, from whatever set."""
    rounds = Round.objects.filter(board__in=[board, *earlier_seasons(board)])
    passages = Task.objects.filter(id__in=tasks_in(rounds.filter(purpose=Purpose.TRAINING)))
    same = task_set.tasks.filter(text_digest__in=passages.values("text_digest"))
    return list(same.values_list("id", flat=True))


def recount(boards: Iterable[Board]) -> None:
    """Bring `tasks_left` up to date, after tasks were added, withdrawn or given back."""
    for board in boards:
        _note_left(board, len(fresh_tasks(board)))


def _note_left(board: Board, left: int) -> None:
    board.tasks_left = left
    board.save(update_fields=["tasks_left"])


def practice_tasks(board: Board) -> list[int]:
    tasks = _fitting(board).filter(practice=True, withdrawn=False)
    return list(dict(tasks.values_list(_identity(board), "id")).values())


def _identity(board: Board) -> str:
    """To a summariser, two questions on one passage are the same task."""
    return "text_digest" if board.kind == "summary" else "id"


def _fitting(board: Board) -> QuerySet[Task]:
    tasks = board.task_set.tasks.order_by("id")
    if board.kind == "summary":
        return tasks.filter(summarisable=True)
    tasks = tasks.exclude(question="")
    if board.kind != "qa":  # only an agent that is shown the passage can see that it has no answer
        tasks = tasks.filter(unanswerable=False)
    return tasks.exclude(answers=[], unanswerable=False) if needs_answers(board) else tasks


def tasks_in(rounds: QuerySet[Round]) -> set[int]:
    return {task for task_ids in rounds.values_list("task_ids", flat=True) for task in task_ids}


def drawn_by(boards: Iterable[Board]) -> set[int]:
    return tasks_in(Round.objects.filter(board__in=boards, purpose=Purpose.RATED))


def tasks_seen_in(rounds: Q, board: Board) -> set[int]:
    """Return the board's tasks that were in those rounds, on any board and from any set."""
    passages = board.task_set.tasks.exclude(text_digest="").values("text_digest")
    copies = Task.objects.filter(Q(task_set=board.task_set) | Q(text_digest__in=passages))
    seen = Round.objects.filter(rounds, board__task_set__in=copies.values("task_set"))
    if not (drawn := tasks_in(seen)):
        return drawn
    # To a summariser, two questions on one passage are the same task.
    digests = ["text_digest"] + ["question_digest"] * (board.kind != "summary")
    content = {id_: tuple(same) for id_, *same in copies.values_list("id", *digests)}
    known = {content[id_] for id_ in drawn if id_ in content and content[id_][0]}
    return drawn | {id_ for id_, same in content.items() if same in known}


def note_read(user: User, rounds: QuerySet[Round]) -> None:
    """Record for good that the user can know these rounds' tasks, and end catch-ups on them."""
    user.rounds_read.add(*rounds.values_list("id", flat=True))
    own = Run.objects.filter(agent__owner=user, agent__metered=False, state=Run.State.OPEN)
    catching_up = own.filter(round__over=True)
    for board in Board.objects.filter(id__in=catching_up.values("round__board")):
        read = tasks_seen_in(Q(read_by=user), board)
        earlier = board.rounds.values_list("id", "task_ids")
        known = [id_ for id_, task_ids in earlier if not read.isdisjoint(task_ids)]
        catching_up.filter(round__in=known).update(state=Run.State.DROPPED)


def earlier_seasons(board: Board) -> list[Board]:
    """The latest first."""
    return [board.previous, *earlier_seasons(board.previous)] if board.previous else []


def enough_tasks(board: Board, rounds: int) -> list[int]:
    """The board's fresh tasks. Raises `Refused` if they are too few for that many rounds."""
    fresh, size = fresh_tasks(board), board.tasks_per_match
    if len(fresh) < rounds * size:
        raise Refused(
            f"For {counted(rounds, 'round')} of {size}, you need "
            f"{counted(rounds * size, 'fresh task')}, but the task set {board.task_set} has "
            f"{len(fresh)} left for this board (practice tasks are never rated). "
            f"{'Play fewer rounds, or add' if len(fresh) >= size else 'Add'} tasks to the set."
        )
    return fresh


def draw_rounds(board: Board, count: int, seed: int) -> list[Round]:
    """Make `count` rounds. Call it in a transaction, which then holds the board until it ends."""
    Board.objects.select_for_update().get(id=board.id)
    fresh, size = enough_tasks(board, count), board.tasks_per_match
    _note_left(board, len(fresh) - count * size)
    random.Random(seed).shuffle(fresh)
    # What an agent's maker may have read is drawn only when nothing else is left.
    sent_out = Exists(Run.objects.filter(round=OuterRef("id"), agent__owner__isnull=False))
    read = PUBLIC | Q(sent_out) | Q(read_by__isnull=False) | Q(board__in=earlier_seasons(board))
    drawn = sorted(fresh, key=tasks_seen_in(read & ~Q(board=board), board).__contains__)
    names = board.rounds.filter(purpose=Purpose.RATED).values_list("name", flat=True)
    before = max(map(int, names), default=0)
    return Round.objects.bulk_create(
        Round(board=board, name=str(before + i + 1), task_ids=drawn[i * size : (i + 1) * size])
        for i in range(count)
    )


def close_rounds(round_ids: Iterable[int]) -> None:
    """Mark those of these rounds that have no run left to play as over."""
    playing = Run.objects.filter(round=OuterRef("id"), state=Run.State.OPEN)
    Round.objects.filter(~Exists(playing), id__in=list(round_ids)).update(over=True)
