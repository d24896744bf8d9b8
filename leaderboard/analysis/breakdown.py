"""H and the answer rate within each domain, and each difficulty, of a board's tasks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.standings import cache
from leaderboard.standings.loading import played_by
from leaderboard.standings.snapshot import BoardSnapshot
from matches import scoring
from matches.models import Board, Round, Task

FACETS = ("domain", "difficulty")
MOST_LABELS = 12
OTHER = "Other or unlabelled"
_EASIEST_FIRST = {"easy": 0, "medium": 1, "hard": 2}


@dataclass(frozen=True, slots=True)
class Cell:
    tasks: int
    mean_h: float
    answer_rate: float


@dataclass(frozen=True, slots=True)
class Breakdown:
    facet: str
    labels: list[str]
    cells: dict[int, list[Cell | None]]  # by agent id; None where it had no such task


@dataclass(frozen=True, slots=True)
class _Labelling:
    facet: str
    labels: list[str]
    codes: dict[int, np.ndarray]  # by round id: each counted task's place in `labels`


def has_labels(board: Board) -> bool:
    tasks = Task.objects.filter(task_set=board.task_set_id).exclude(domain="", difficulty="")
    return cache.snapshot(board).kept.get("labelled", tasks.exists)


def breakdowns(board: Board, agent_ids: Sequence[int]) -> list[Breakdown]:
    """A breakdown by each facet that a played task has, over the runs that the standings count."""
    if not has_labels(board):
        return []
    snapshot, ids = cache.snapshot(board), sorted(agent_ids)
    labellings = snapshot.kept.get("labels", lambda: _labellings(board, snapshot))
    return snapshot.slow.get(("breakdown", *ids), lambda: _measure(snapshot, labellings, ids))


def _labellings(board: Board, snapshot: BoardSnapshot) -> list[_Labelling]:
    played = set(snapshot.results.runs.round.tolist())
    rounds = {
        id_: [task for task in task_ids if task not in snapshot.withdrawn]
        for id_, task_ids in Round.objects.filter(board=board).values_list("id", "task_ids")
        if id_ in played
    }
    tasks = Task.objects.filter(task_set=board.task_set_id)
    found = [_labelling(f, dict(tasks.values_list("id", f)), rounds) for f in FACETS]
    return [each for each in found if set(each.labels) - {OTHER}]


def _labelling(facet: str, label_of: dict[int, str], rounds: dict[int, list[int]]) -> _Labelling:
    counts = Counter(label_of.get(task, "") for tasks in rounds.values() for task in tasks)
    common = [label for label, _ in counts.most_common() if label][:MOST_LABELS]
    labels = sorted(
        common, key=lambda x: (_EASIEST_FIRST.get(x.casefold(), 3), len(x) * x.isdigit(), x)
    )
    code = {label: place for place, label in enumerate(labels)}
    codes = {
        id_: np.array([code.get(label_of.get(task, ""), len(code)) for task in tasks])
        for id_, tasks in rounds.items()
    }
    return _Labelling(facet, labels + [OTHER] * (len(counts) > len(code)), codes)


def _measure(
    snapshot: BoardSnapshot, labellings: list[_Labelling], ids: list[int]
) -> list[Breakdown]:
    played = played_by(snapshot.board_id, ids, snapshot.loaded)
    counted = np.isin(played.id, snapshot.results.runs.id)
    measures = played.measures[np.repeat(counted, played.tasks)]
    agents = np.repeat(np.searchsorted(ids, played.agent[counted]), played.tasks[counted])
    made = []
    for each in labellings if counted.any() else []:
        width = len(each.labels)
        codes = np.concatenate([each.codes[id_] for id_ in played.round[counted].tolist()])
        cells = _cells(agents * width + codes, len(ids) * width, measures)
        by_agent = {id_: cells[i * width : (i + 1) * width] for i, id_ in enumerate(ids)}
        made.append(Breakdown(each.facet, each.labels, by_agent))
    return made


def _cells(places: np.ndarray, size: int, measures: scoring.Floats) -> list[Cell | None]:
    marked = ~np.isnan(measures[:, scoring.H])
    places, measures = places[marked], measures[marked]
    weights = (None, measures[:, scoring.H], measures[:, scoring.VALID])
    sums = zip(*(np.bincount(places, each, size).tolist() for each in weights), strict=True)
    return [Cell(tasks, h / tasks, valid / tasks) if tasks else None for tasks, h, valid in sums]
