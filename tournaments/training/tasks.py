"""The tasks that a team trains on. No board rates them afterwards."""

from collections import Counter
from copy import copy

from matches.models import Board, Task, TaskSet
from matches.rounds import drawn_by, fresh_tasks, practice_tasks
from matches.tasks.sets import recount_boards
from roster.errors import Refused

FEWEST = 3


def set_aside(board: Board, source: TaskSet, most: int, keep: int) -> list[int]:
    """Choose up to `most` tasks of `source`, and keep all tasks on their passages for practice.

    The board is left at least `keep` fresh tasks, if it has so many.
    """
    view = copy(board)
    view.task_set = source
    barred = _rated_passages(board, source)
    tasks = source.tasks.values_list("id", "text_digest")
    passage_of = {task: passage for task, passage in tasks if passage not in barred}
    kept = Counter(passage_of[task] for task in practice_tasks(view) if task in passage_of)
    fresh = fresh_tasks(view)
    spare = Counter(passage_of[task] for task in reversed(fresh) if task in passage_of)
    room = len(fresh) - (keep if source == board.task_set else 0)
    passages = _passages_to_take(kept, spare, most, room)
    for passage in passages:
        source.tasks.filter(text_digest=passage).update(practice=True)
    recount_boards(source)
    chosen = [task for task in practice_tasks(view) if passage_of.get(task) in passages]
    if len(chosen) < FEWEST:
        raise Refused(
            f"Training needs {FEWEST} tasks that the board {board} does not rate, and the task "
            f"set {source} can spare {len(chosen)}. Add tasks, or give others with --tasks."
        )
    return sorted(chosen)[-most:]


def _rated_passages(board: Board, source: TaskSet) -> set[str]:
    """Return the passages drawn from `source`, and all of the board's own if its set is another."""
    drawn = drawn_by(source.boards.all())
    tasks = Task.objects.filter(task_set__in=[source, board.task_set])
    rows = tasks.values_list("id", "task_set", "text_digest")
    return {passage for id_, task_set, passage in rows if id_ in drawn or task_set != source.id}


def _passages_to_take(kept: Counter[str], spare: Counter[str], most: int, room: int) -> set[str]:
    """Take passages that are set aside already first, so that a rerun takes no more."""
    taken, count = set[str](), 0
    for passage in dict.fromkeys([*kept, *spare]):
        if count < most and spare[passage] <= max(room, 0):
            taken.add(passage)
            count += kept[passage] + spare[passage]
            room -= spare[passage]
    return taken
