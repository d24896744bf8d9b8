"""Drawing rounds of tasks that a board has not used, and ending them."""

import random
from collections.abc import Iterable

from django.db.models import Exists, OuterRef

from matches.models import Board, Round, Run
from roster.errors import Refused


def fresh_tasks(board: Board) -> list[int]:
    """The ids of the tasks that the board can still rate, in the order they were imported."""
    rounds = board.rounds.filter(practice=False).values_list("task_ids", flat=True)
    used = {task_id for task_ids in rounds for task_id in task_ids}
    tasks = board.task_set.tasks.order_by("id")
    # To a summariser, two questions on one passage are the same task.
    if board.kind == "summary":
        tasks, identity = tasks.filter(summarisable=True), "text_digest"
    else:
        tasks, identity = tasks.exclude(question=""), "id"
    rows = list(tasks.values_list("id", identity, "practice", "withdrawn"))
    seen = {same for id_, same, practice, gone in rows if id_ in used or practice or gone}
    fresh = []
    for task_id, same, *_ in rows:
        if same not in seen:
            seen.add(same)
            fresh.append(task_id)
    return fresh


def draw_rounds(board: Board, count: int, seed: int) -> list[Round]:
    """Make `count` rounds. Call it in a transaction, which then holds the board until it ends."""
    Board.objects.select_for_update().get(id=board.id)
    fresh, size = fresh_tasks(board), board.tasks_per_match
    if len(fresh) < count * size:
        raise Refused(
            f"{count} rounds of {size} tasks need {count * size} fresh tasks, but the task set "
            f"{board.task_set} has {len(fresh)} left for this board (practice tasks are never "
            f"rated). Play fewer rounds, or add tasks to the set."
        )
    drawn = random.Random(seed).sample(fresh, count * size)
    before = board.rounds.filter(practice=False).count()
    return Round.objects.bulk_create(
        Round(board=board, name=str(before + i + 1), task_ids=drawn[i * size : (i + 1) * size])
        for i in range(count)
    )


def close_rounds(round_ids: Iterable[int]) -> None:
    """Mark those of these rounds that have no run left to play as over."""
    playing = Run.objects.filter(round=OuterRef("id"), state=Run.State.OPEN)
    Round.objects.filter(~Exists(playing), id__in=list(round_ids)).update(over=True)
