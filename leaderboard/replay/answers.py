"""A match's answers side by side, with what the referee made of each."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from leaderboard.replay.highlights import highlights
from matches.models import Answer, Run, Step, Task
from matches.referee.steps import Reviewed, read_step
from roster.protocols.failures import plain_failure


def side_by_side(runs: Sequence[Run], tasks: Sequence[tuple[int, int]]) -> list[dict[str, Any]]:
    """For each (position, task id), the task and every run's answer to it."""
    ids = [task_id for _, task_id in tasks]
    known = Task.objects.in_bulk(ids)
    scored = runs[0].round.board.answers().filter(run__in=runs, task__in=ids)
    answers = {(a.run_id, a.task_id): a for a in scored}
    drafts = _drafts(runs, [position for position, _ in tasks])
    return [
        {
            "number": position + 1,
            "task": known[task_id],
            "answers": [
                _shown(run, answers[run.id, task_id], known[task_id], drafts[run.id, position])
                for run in runs
            ],
        }
        for position, task_id in tasks
    ]


def _drafts(runs: Sequence[Run], positions: list[int]) -> dict[tuple[int, int], list[Reviewed]]:
    steps = Step.objects.filter(run__in=runs, position__in=positions, kind=Reviewed.kind)
    drafts = defaultdict(list)
    for step in steps.order_by("number"):
        draft = read_step(step.kind, step.data)
        assert isinstance(draft, Reviewed)
        drafts[step.run_id, step.position].append(draft)
    return drafts


def _shown(run: Run, answer: Answer, task: Task, drafts: list[Reviewed]) -> dict[str, Any]:
    kept = next((draft for draft in drafts if draft.text == answer.text), None)
    parts = highlights(answer.text, answer.claims, task.text)
    return {
        "agent": run.agent,
        "answer": answer,
        "fault": _fault(answer.text, answer.reason),
        "highlights": parts,
        "doubts": [part for part in parts if part.support is not None],
        "discarded": [(d, _fault(d.text, d.verdict.reason)) for d in drafts if d is not kept],
    }


def _fault(text: str, reason: str) -> str:
    """Where there is no text, the reason is that of a failed call."""
    return plain_failure(reason) if reason and not text else reason
