"""A match's answers side by side, with what the referee made of each."""

from collections import defaultdict
from collections.abc import Sequence
from math import nextafter
from operator import attrgetter
from typing import Any

from leaderboard.replay.highlights import highlights, with_citations
from matches.models import Answer, Run, Step, Task
from matches.questions.citations import miscitations
from matches.referee.run import SUPPORTED
from matches.referee.steps import Reviewed, read_step
from matches.referee.task_result import UNMARKED
from roster.protocols.failures import public_reason

LOW_H = 0.75
"""The page explains every H under this."""
UNDOUBTED = 0.95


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
    low = answer.valid and answer.h < LOW_H
    weakest = min((support for _, support, _ in answer.claims), default=1)
    # Where no statement is unsupported, a low H is laid to the weakest, if that is doubted at all.
    blamed = low and SUPPORTED <= weakest < UNDOUBTED
    parts = highlights(
        answer.text, answer.claims, task.text, nextafter(weakest, 1) if blamed else SUPPORTED
    )
    cited = [] if answer.abstained else miscitations(answer.text, task.chunk_texts)
    doubts = [part for part in parts if part.support is not None]
    return {
        "agent": run.agent,
        "answer": answer,
        "unmarked": answer.reason == UNMARKED and not answer.corrected,
        "fault": public_reason(answer.text, answer.reason),
        "highlights": with_citations(parts, [each.span for each in cited]),
        "miscited": sorted({each.chunk for each in cited}),
        "doubts": sorted(doubts, key=attrgetter("support")),
        "low": low,
        "only_weak": blamed,
        "discarded": [
            (d, public_reason(d.text, d.verdict.reason)) for d in drafts if d is not kept
        ],
    }
