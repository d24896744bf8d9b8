"""The order in which a match's steps are played back, and what each adds to the score."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import attrgetter
from typing import Any

from django.db.models import Count

from matches.models import Step
from matches.referee.steps import Called, HandedIn, Returned, Reviewed
from matches.scoring import VALID, Floats, H

MOST_STEPS = 10_000

_FIGURES = (
    "data__reply__calls",
    "data__reply__usage__input",
    "data__reply__usage__output",
    "data__reply__seconds",
    "data__seconds",
    "data__overlapped",
    "data__usd",
    "data__verdict__faithfulness",
    "data__verdict__reason",
)


@dataclass(slots=True)
class TimelineStep:
    """A step without its text. `side` is its run's place in the match."""

    id: int
    side: int
    position: int
    kind: str
    costs: tuple[float, float, float, float, float] = (0, 0, 0, 0, 0)
    """The calls, tokens, reviews, seconds and dollars that it adds. An unknown price is NaN."""
    answer: tuple[float, bool] | None = None
    """The H and validity of what it hands in."""
    stage: int = 0
    """How many tasks its run had answered before it."""


@dataclass(frozen=True, slots=True)
class Timeline:
    steps: list[TimelineStep]
    whole: bool
    """Whether it covers the whole match, and not only its first tasks."""


def timeline(run_ids: Sequence[int], counted: Sequence[int], measures: Floats) -> Timeline:
    """Runs take turns, a task each, which puts every reveal before the look that sees it.

    `counted` holds the positions of the tasks that are not withdrawn, and `measures` each run's
    scores on them. A final answer shows those, which may be a later detector's.
    """
    steps = Step.objects.filter(run_id__in=run_ids)
    sizes = steps.values_list("position").annotate(Count("id")).order_by("position")
    totals = list(accumulate(size for _, size in sizes))
    fitting = max(1, sum(total <= MOST_STEPS for total in totals))
    early = steps.filter(position__lt=fitting).order_by("position", "number")
    by_run: dict[int, list[Sequence[Any]]] = {run_id: [] for run_id in run_ids}
    for run_id, *row in early.values_list("run", "id", "position", "kind", *_FIGURES)[:MOST_STEPS]:
        by_run[run_id].append(row)
    runs = (_staged(list(_entries(side, rows))) for side, rows in enumerate(by_run.values()))
    row_of = {position: row for row, position in enumerate(counted)}
    entries = [entry for run in runs for entry in run if entry.position in row_of]
    for (side, position), last in {(e.side, e.position): e for e in entries if e.answer}.items():
        h, valid = measures[side, row_of[position], [H, VALID]].tolist()
        last.answer = h, bool(valid)
    return Timeline(sorted(entries, key=attrgetter("stage")), max(totals, default=0) <= MOST_STEPS)


def _entries(side: int, rows: Sequence[Sequence[Any]]) -> Iterator[TimelineStep]:
    scored: set[int] = set()
    waited: dict[int, float] = {}
    for id_, position, kind, calls, sent, received, seconds, own, *rest in rows:
        overlapped, usd, h, reason = rest
        entry = TimelineStep(id_, side, position, kind)
        if kind == Called.kind:
            already = waited.get(position, 0.0) if overlapped else 0.0
            waited[position] = max(already, seconds)
            price = math.nan if usd is None and calls else usd or 0
            entry.costs = (calls, sent + received, 0, waited[position] - already, price)
        elif kind == Returned.kind:
            entry.costs = (0, 0, 0, own, 0)
        elif kind == Reviewed.kind:
            entry.costs = (0, 0, position in scored, 0, 0)
            scored.add(position)
        elif kind == HandedIn.kind:
            entry.answer = (0.0, False) if reason else (h, True)
        yield entry


def _staged(by_task: list[TimelineStep]) -> list[TimelineStep]:
    """Put a run's steps in the order taken, or task by task if it worked on several at once."""
    taken = sorted(by_task, key=attrgetter("id"))
    _count_answers(taken)
    if all(entry.position <= entry.stage for entry in taken):
        return taken
    _count_answers(by_task)
    return by_task


def _count_answers(entries: list[TimelineStep]) -> None:
    answered: set[int] = set()
    for entry in entries:
        entry.stage = len(answered)
        if entry.answer:
            answered.add(entry.position)
