"""Reads a board's finished runs, in a fixed number of queries."""

from array import array
from dataclasses import dataclass

import numpy as np
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from leaderboard.ratings.measuring import Played, measure
from leaderboard.ratings.results import Results
from matches import scoring
from matches.models import Board, Purpose, Round, Run

# More changed rounds than this are not worth naming in a query.
MAX_CHANGED = 500


@dataclass(frozen=True)
class Loaded:
    results: Results
    stamps: dict[int, str]  # of the rounds, as they were before their runs were read
    withdrawn: set[int]
    version: int | None  # the id of the detector version whose scores they are


def load(board: Board, before: Loaded | None = None) -> Loaded:
    """Read the rated rounds, or only those that have changed since `before`."""
    rounds = Round.objects.filter(board=board, purpose=Purpose.RATED)
    stamps = dict(rounds.values_list("id", Cast("stamp", TextField())))
    version, withdrawn = board.ranked_by_id, board.withdrawn_tasks()
    if before and before.withdrawn == withdrawn:
        changed = {id_ for id_, _ in stamps.items() - before.stamps.items()}
        if len(changed) <= MAX_CHANGED:
            fresh = read(version, rounds.filter(id__in=changed), withdrawn)
            kept = np.fromiter(stamps.keys() - changed, np.int64)
            return Loaded(before.results.updated(kept, fresh), stamps, withdrawn, version)
    results = read(version, rounds.filter(id__lte=max(stamps, default=0)), withdrawn)
    return Loaded(results, stamps, withdrawn, version)


def played_by(board_id: int, agent_ids: list[int], loaded: Loaded) -> Played:
    """Read unrated runs too, since one that a snapshot counts may have been made void since."""
    rounds = Round.objects.filter(board=board_id)
    return _played(loaded.version, rounds, loaded.withdrawn, Q(agent__in=agent_ids))


def _counted_positions(rounds: QuerySet[Round], withdrawn: set[int]) -> dict[int, list[int]]:
    """For each round with a withdrawn task, the positions of the tasks that are left."""
    if not withdrawn:
        return {}
    return {
        id_: [position for position, task in enumerate(tasks) if task not in withdrawn]
        for id_, tasks in rounds.values_list("id", "task_ids").iterator()
        if not withdrawn.isdisjoint(tasks)
    }


def read(version: int | None, rounds: QuerySet[Round], withdrawn: set[int], *only: Q) -> Results:
    """`only` narrows the runs."""
    played = _played(version, rounds, withdrawn, Q(rated=True), *only)
    # After the runs, so that no run is taken for one of a round in which all meet.
    lineups = rounds.filter(lineups__isnull=False).values_list("id", "lineups")
    return measure(played, {id_: matches for id_, matches in lineups if matches is not None})


def _played(version: int | None, rounds: QuerySet[Round], withdrawn: set[int], *only: Q) -> Played:
    positions = _counted_positions(rounds, withdrawn)
    runs = Run.objects.scored(version).filter(*only, round__in=rounds, state=Run.State.DONE)
    columns = runs.order_by("round", "agent").values_list(
        "id", "round", "agent", "estimated", "measures"
    )
    numbers, answers = array("q"), bytearray()
    for *facts, stored in columns.iterator(chunk_size=200):
        if facts[1] in positions:
            stored = scoring.pack(scoring.unpack(stored)[positions[facts[1]]])
        if stored:
            numbers.extend((*facts, len(stored)))
            answers += stored
    ids, round_ids, agents, estimated, sizes = np.array(numbers).reshape(-1, 5).T.copy()
    measures = scoring.unpack(memoryview(answers))
    tasks = sizes // (measures.itemsize * len(scoring.FIELDS))
    return Played(ids, round_ids, agents, tasks, estimated > 0, measures)
