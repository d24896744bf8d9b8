"""Reads a board's finished runs, in a fixed number of queries."""

import math
from array import array
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from django.db.models import BigIntegerField, Q, QuerySet, TextField
from django.db.models.functions import Cast, Coalesce

from leaderboard.ratings.measuring import Played, measure, with_runs
from leaderboard.ratings.results import Ints, Results
from matches import scoring
from matches.models import Board, Purpose, Round, Run, Scorecard
from matches.scoring import Cost, Floats

# More changed rounds, or more new runs, than this are not worth naming in a query.
MAX_CHANGED = 500
DONE = Run.State.DONE
_ROW_BYTES = len(scoring.pack([None] * len(scoring.FIELDS)))
_NO_TRAITS = scoring.pack([None] * len(scoring.TRAITS))


@dataclass(frozen=True)
class Loaded:
    results: Results
    stamps: dict[int, str]  # of the rounds, as they were before their runs were read
    withdrawn: set[int]
    version: int | None  # the id of the detector version whose scores they are
    # The agents whose runs or matches may differ from those of the state that it was built on.
    changed: frozenset[int] | None = None


def load(board: Board, cost: Cost, before: Loaded | None = None) -> Loaded:
    """Read the rated rounds, or only what has changed since `before`."""
    rounds = Round.objects.filter(board=board, purpose=Purpose.RATED)
    stamps = dict(rounds.values_list("id", Cast("stamp", TextField())))
    version, withdrawn = board.ranked_by_id, board.withdrawn_tasks()
    if before and before.withdrawn == withdrawn:
        changed = {id_ for id_, _ in stamps.items() - before.stamps.items()}
        if len(changed) <= MAX_CHANGED:
            grown, new = _only_grown(before, rounds.filter(id__in=changed))
            kept = np.fromiter(stamps.keys() - (changed - grown), np.int64)
            runs = before.results.runs
            results, agents = before.results.of_rounds(kept), runs.agent[~np.isin(runs.round, kept)]
            del before  # so that a large board is not in memory three times
            count = len(results.runs.id)
            if changed - grown:
                again = rounds.filter(id__in=changed - grown)
                results = results.joined(read(version, again, withdrawn, cost))
            if new:
                results = with_runs(results, _played(version, rounds, withdrawn, Q(id__in=new)))
            touched = frozenset([*agents.tolist(), *results.runs.agent[count:].tolist()])
            return Loaded(results, stamps, withdrawn, version, touched)
    results = read(version, rounds.filter(id__lte=max(stamps, default=0)), withdrawn, cost)
    return Loaded(results, stamps, withdrawn, version)


def _only_grown(before: Loaded, changed: QuerySet[Round]) -> tuple[set[int], list[int]]:
    """The rounds in which all meet that have only gained a few runs, and those runs' ids."""
    runs, now = before.results.runs, defaultdict[int, dict[int, int]](dict)
    cards = Scorecard.objects.filter(version=before.version, run__rated=True, run__state=DONE)
    cards = cards.filter(run__round__in=changed.filter(lineups__isnull=True))
    for round_id, card, run_id in cards.values_list("run__round", "id", "run"):
        now[round_id][card] = run_id
    grown, new, pairs = set(), list[int](), len(before.results.pairs.first)
    for round_id, run_of in now.items():
        old = set(runs.card[runs.round == round_id].tolist())
        added = [run_id for card, run_id in run_of.items() if card not in old]
        # A pair takes several times as long by itself as with the rest of its round. But to read
        # a round again is to copy the whole board.
        few = 8 * len(added) <= len(old) or 200 * len(added) * len(run_of) <= pairs
        if old <= run_of.keys() and added and few and len(new) < MAX_CHANGED:
            grown.add(round_id)
            new += added
    return grown, new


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


def read(
    version: int | None, rounds: QuerySet[Round], withdrawn: set[int], cost: Cost, *only: Q
) -> Results:
    """Read and measure the rounds' finished runs, or those of them that fit `only`."""
    played = _played(version, rounds, withdrawn, Q(rated=True), *only)
    # After the runs, so that no run is taken for one of a round in which all meet.
    lineups = rounds.filter(lineups__isnull=False).values_list("id", "lineups")
    return measure(played, {id_: matches for id_, matches in lineups if matches is not None}, cost)


def _played(version: int | None, rounds: QuerySet[Round], withdrawn: set[int], *only: Q) -> Played:
    positions = _counted_positions(rounds, withdrawn)
    runs = Run.objects.scored(version).filter(*only, round__in=rounds, state=DONE)
    columns = runs.order_by("round", "agent").values_list(
        "id",
        "round",
        "agent",
        "estimated",
        "card",
        Coalesce("job__tournament", 0, output_field=BigIntegerField()),
        "measures",
        "traits",
    )
    numbers, answers, more = array("q"), bytearray(), bytearray()
    for *facts, stored, traits in columns.iterator(chunk_size=200):
        tasks = len(stored) // _ROW_BYTES
        traits = traits or _NO_TRAITS * tasks
        if (kept := positions.get(facts[1])) is not None:
            tasks, stored = len(kept), scoring.pack(scoring.unpack(stored)[kept])
            traits = scoring.pack(scoring.unpack(traits, scoring.TRAITS)[kept])
        if tasks and _has_marks(stored):
            numbers.extend((*facts, tasks))
            answers += stored
            more += traits
    ids, round_ids, agents, estimated, *origins, sizes = np.array(numbers).reshape(-1, 7).T.copy()
    measures = scoring.unpack(memoryview(answers))
    sums = _trait_sums(scoring.unpack(memoryview(more), scoring.TRAITS), measures, sizes)
    return Played(ids, round_ids, agents, sizes, estimated > 0, measures, sums, *origins)


def _has_marks(measures: bytes) -> bool:
    return any(not math.isnan(h) for h in memoryview(measures).cast("d")[:: len(scoring.FIELDS)])


def _trait_sums(traits: Floats, measures: Floats, sizes: Ints) -> Floats:
    """For each run, each trait's sum and count over the answers for which it counts."""
    valid, starts = measures[:, [scoring.VALID]] > 0, np.cumsum(sizes) - sizes
    counted = ~np.isnan(traits) & (valid | ~scoring.OF_VALID_ANSWERS)
    traits[~counted] = 0
    return np.stack([np.add.reduceat(x, starts, dtype=float) for x in (traits, counted)], axis=1)
