"""An agent's matches, newest first, made a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import overload

import numpy as np

from leaderboard.ratings.results import Ints
from leaderboard.standings import cache
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.snapshot import BoardSnapshot
from matches import scoring
from matches.models import Board, Round
from matches.scoring import Weights


@dataclass(frozen=True, slots=True)
class Side:
    run_id: int
    agent_id: int
    agent: str
    q: float
    h: float
    p: float
    forfeit: bool


@dataclass(frozen=True, slots=True)
class Match:
    round_id: int
    round_name: str
    own: Side
    rivals: tuple[Side, ...]  # highest Q first
    result: str  # "win" if it beat every rival, "loss" if any beat it, else "draw"
    run_ids: tuple[int, ...]  # of the whole match, in ascending order


def agent_matches(
    board: Board,
    query: StandingsQuery,
    agent_id: int | None,
    rival_id: int | None = None,
    tournament_id: int | None = None,
) -> Sequence[Match]:
    """An agent's matches, or only its matches with one rival, as a list that loads page by page.

    Without an agent they are the whole board's, each from the side of its best run.
    """
    return _Matches(
        cache.snapshot(board, query.cost), query.weights, agent_id, rival_id, tournament_id
    )


def _newest_first(
    snapshot: BoardSnapshot, agent_id: int | None, rival_id: int | None, tournament_id: int | None
) -> tuple[Ints, Ints]:
    """The rows of the matches' pairs, and where each match begins among those."""
    runs, pairs = snapshot.results.runs, snapshot.results.pairs
    rows = np.arange(len(pairs.first)) if agent_id is None else snapshot.pairs_of(agent_id)
    if tournament_id is not None:
        rows = snapshot.in_tournament(tournament_id, rows)
    keys = runs.round[pairs.first[rows]] << 32 | pairs.match[rows]
    if rival_id is not None:
        wanted = np.isin(keys, keys[np.isin(rows, snapshot.pairs_of(rival_id))])
        rows, keys = rows[wanted], keys[wanted]
    # The number of a match of two depends on when it was read, so its agents decide its place.
    pairing = np.where(pairs.players[rows] == 2, snapshot.pairings.of_pair[rows], 0)
    order = np.lexsort((-keys, -pairing, -(keys >> 32)))
    return rows[order], np.flatnonzero(np.diff(keys[order], prepend=-1, append=-2))


class _Matches(Sequence[Match]):
    def __init__(
        self,
        snapshot: BoardSnapshot,
        weights: Weights,
        agent_id: int | None,
        rival_id: int | None,
        tournament_id: int | None,
    ) -> None:
        self._snapshot, self._weights, self._agent_id = snapshot, weights, agent_id
        find = partial(_newest_first, snapshot, agent_id, rival_id, tournament_id)
        whole_board = {agent_id, rival_id, tournament_id} == {None}
        self._rows, self._bounds = snapshot.kept.get("matches", find) if whole_board else find()
        self._count = len(self._bounds) - 1

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> Match: ...
    @overload
    def __getitem__(self, index: slice) -> list[Match]: ...
    def __getitem__(self, index: int | slice) -> Match | list[Match]:
        if not isinstance(index, slice):
            return self[range(self._count)[index] :: self._count][0]
        results = self._snapshot.results
        page = [self._rows[self._bounds[i] : self._bounds[i + 1]] for i in range(len(self))[index]]
        rounds = [int(results.runs.round[results.pairs.first[rows[0]]]) for rows in page]
        names = dict(Round.objects.filter(id__in=set(rounds)).values_list("id", "name"))
        return [
            self._match(rows, id_, names.get(id_, ""))
            for rows, id_ in zip(page, rounds, strict=True)
        ]

    def _match(self, rows: Ints, round_id: int, round_name: str) -> Match:
        pairs = self._snapshot.results.pairs.take(rows)
        seats = np.column_stack([pairs.first, pairs.second])
        penalties = dict(zip(seats.ravel().tolist(), pairs.p.ravel().tolist(), strict=True))
        h = self._snapshot.results.shared_h(np.array(list(penalties))[:, None]).ravel().tolist()
        sides = sorted(map(self._side, penalties, h, penalties.values()), key=lambda s: -s.q)
        own = min(sides, key=lambda side: (side.agent_id != self._agent_id, side.forfeit))
        rivals = tuple(side for side in sides if side is not own)
        worst = min(
            float(scoring.result(own.h - r.h, own.p - r.p, own.forfeit, r.forfeit, self._weights))
            for r in rivals
        )
        result = ("loss", "draw", "win")[int(2 * worst)]
        run_ids = tuple(sorted(side.run_id for side in sides))
        return Match(round_id, round_name, own, rivals, result, run_ids)

    def _side(self, row: int, h: float, p: float) -> Side:
        snapshot, runs = self._snapshot, self._snapshot.results.runs
        profile = snapshot.profiles[snapshot.pairings.agent_of_run[row]]
        q = float(scoring.q_score(h, p, self._weights))
        forfeit = bool(runs.forfeit[row])
        return Side(int(runs.id[row]), profile["agent_id"], profile["agent"], q, h, p, forfeit)
