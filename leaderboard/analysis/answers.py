"""The answers behind a board's standings, as plain rows."""

from collections.abc import Iterator
from dataclasses import dataclass

from leaderboard.standings import cache
from matches.models import Board, Task
from matches.referee.run import SUPPORTED
from matches.referee.task_result import UNMARKED
from roster.protocols.failures import public_reason


@dataclass(frozen=True)
class ScoredAnswer:
    agent: str
    round: str
    task: str  # its id in the task set
    h: float
    valid: bool
    reason: str  # why it is invalid
    answer: str
    unsupported: tuple[str, ...]  # the statements that the detector doubts
    question: str
    source: str
    domain: str
    difficulty: str
    calls: float
    tokens: float
    reviews: float
    seconds: float
    usd: float | None
    run_id: int


def scored_answers(board: Board, **only: object) -> Iterator[ScoredAnswer]:
    """Yield the answers that count and fit the filter `only`. The caller decides who may read."""
    snapshot = cache.snapshot(board)
    names = {profile["agent_id"]: profile["agent"] for profile in snapshot.profiles}
    counted = board.answers().filter(run__round__board=board, run__rated=True, **only)
    counted = counted.exclude(task__in=snapshot.withdrawn).filter(run__agent__in=names)
    counted = counted.exclude(reason=UNMARKED)
    tasks = Task.objects.filter(id__in=counted.values("task")).in_bulk()
    rows = counted.order_by("run__round", "run", "id").values_list(
        *("run__agent", "run__round__name", "task", "h", "valid", "reason", "text", "claims"),
        *("calls", "tokens", "reviews", "seconds", "usd", "run"),
    )
    for agent_id, round_, task_id, h, valid, reason, text, claims, *rest in rows.iterator():
        task = tasks[task_id]
        doubted = tuple(text[slice(*span)] for span, support, _ in claims if support < SUPPORTED)
        reason = public_reason(text, reason)
        scored = (names[agent_id], round_, task.key, h, valid, reason, text, doubted)
        question = "" if board.kind == "summary" else task.question
        yield ScoredAnswer(*scored, question, task.text, task.domain, task.difficulty, *rest)
