"""Looking after a task set: its practice tasks, its refusals, and withdrawing a task."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from matches.models import Answer, Round, Run, Score, Task, TaskSet, restamp_boards
from matches.referee.task_result import UNSCORED
from matches.rounds import drawn_by, recount

PRACTICE_TASKS = 3


def keep_practice_tasks(task_set: TaskSet) -> None:
    """Make up the set's three, on passages that can be summarised wherever it has such.

    One that was a practice task stays so, since agents have seen it.
    """
    tasks = task_set.tasks.filter(withdrawn=False)
    kept = list(tasks.filter(practice=True).values_list("text_digest", "summarisable"))
    passages = {passage for passage, summarisable in kept if summarisable}
    if len(passages) >= PRACTICE_TASKS:
        return
    spare, chosen = _spare(task_set), []
    for task_id, passage, summarisable in spare:
        if summarisable and passage not in passages and len(passages) < PRACTICE_TASKS:
            passages.add(passage)
            chosen.append(task_id)
    others = (task_id for task_id, _, _ in spare if task_id not in chosen)
    chosen += list(islice(others, max(0, PRACTICE_TASKS - len(kept) - len(chosen))))
    Task.objects.filter(id__in=chosen).update(practice=True)


def _spare(task_set: TaskSet) -> list[tuple[int, str, bool]]:
    """Tasks on passages that no board has drawn; first those that suit most kinds of board."""
    tasks = task_set.tasks.filter(withdrawn=False, practice=False)
    tasks = tasks.alias(unasked=Q(question=""), unanswered=Q(answers=[]))
    tasks = tasks.order_by("unasked", "unanswered", "-id")
    rows = list(tasks.values_list("id", "text_digest", "summarisable"))
    drawn = drawn_by(task_set.boards.all())
    passages = {passage for task_id, passage, _ in rows if task_id in drawn}
    return [row for row in rows if row[1] not in passages]


def recount_boards(task_set: TaskSet) -> None:
    recount(task_set.boards.filter(closed=False, imported=False))


@transaction.atomic
def set_public(task_set: TaskSet, public: bool) -> None:
    """Publish a set, or take it back. Either way, no cached page of its boards is sent again."""
    if TaskSet.objects.filter(id=task_set.id).exclude(public=public).update(public=public):
        restamp_boards(task_set=task_set)
        shown = Round.objects.filter(board__task_set=task_set, over=True)
        if public:  # a submitter's own server that is catching up could now read ahead
            own_servers = Run.objects.filter(agent__owner__isnull=False, agent__metered=False)
            own_servers.filter(round__in=shown, state=Run.State.OPEN).update(
                state=Run.State.DROPPED
            )
        else:
            shown.update(was_public=True)
    task_set.public = public


def set_withdrawn(task: Task, withdrawn: bool) -> None:
    """Send the task to nobody and leave it out of every run, or count it again."""
    with transaction.atomic():
        task.withdrawn, task.corrected = withdrawn, timezone.now()
        task.save(update_fields=["withdrawn", "corrected"])
        restamp_boards(task_set=task.task_set)
        if task.practice:
            keep_practice_tasks(task.task_set)
    recount_boards(task.task_set)


def _refused() -> QuerySet[Any]:
    # Found through their own index first, or SQLite would read every answer to the set.
    invalid = Score.objects.filter(valid=False).values("answer")
    answers = Answer.objects.filter(id__in=invalid).scored()
    return answers.filter(valid=False).exclude(reason__in=UNSCORED)


def most_refused(task_set: TaskSet) -> QuerySet[Any, int]:
    """The ids of rated tasks with a non-answer, by how many agents gave one."""
    refused = _refused().filter(
        task__task_set=task_set, task__practice=False, task__withdrawn=False
    )
    counted: QuerySet[Any] = refused.values("task").annotate(
        agents=Count("run__agent", distinct=True)
    )
    return counted.order_by("-agents", "task").values_list("task", flat=True)


@dataclass(slots=True)
class Refusals:
    asked: int = 0
    refused: int = 0
    """Both count agents, so that an answer which a board scored again counts once."""
    reason: str = ""
    """The commonest."""


def refusals(task_ids: Collection[int]) -> dict[int, Refusals]:
    found = {task_id: Refusals(len(agents)) for task_id, agents in _asked(task_ids).items()}
    refused = _refused().filter(task__in=task_ids)
    agents = Count("run__agent", distinct=True)
    for task_id, count in refused.values_list("task").annotate(count=agents):
        found[task_id].refused = count
    reasons = refused.values_list("task", "reason").annotate(times=Count("id"))
    for task_id, reason, _ in reasons.order_by("times", "reason"):
        found[task_id].reason = reason
    return found


def _asked(task_ids: Collection[int]) -> dict[int, set[int]]:
    """The agents that answered each task, by way of runs, which are far fewer than answers."""
    asked: dict[int, set[int]] = {task_id: set() for task_id in task_ids}
    sets = Task.objects.filter(id__in=task_ids).values("task_set")
    rounds = Round.objects.filter(board__task_set__in=sets).values_list("id", "task_ids")
    held = {id_: shared for id_, tasks in rounds.iterator() if (shared := asked.keys() & tasks)}
    runs = Run.objects.filter(round__in=held, state=Run.State.DONE)
    for round_id, agent_id in runs.values_list("round", "agent"):
        for task_id in held[round_id]:
            asked[task_id].add(agent_id)
    return asked
