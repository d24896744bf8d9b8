"""Keeps boards in this process's memory for as long as their stamps stay the same."""

from collections import defaultdict
from threading import Lock
from typing import cast
from uuid import UUID

from cachetools import LRUCache

from leaderboard.standings.loading import Loaded, load
from leaderboard.standings.profiles import entrants
from leaderboard.standings.snapshot import BoardSnapshot
from matches.models import Board
from matches.scoring import Cost

# This counts results. All that is derived from them takes about as much again.
MAX_BYTES = 256 * 2**20


def _size(entry: tuple[UUID, BoardSnapshot]) -> int:
    """At most 24 boards fit, and any two do, however large."""
    size = entry[1].results.nbytes + 100 * len(entry[1].index) ** 2
    return min(max(size, MAX_BYTES // 24), MAX_BYTES // 2)


_lock = Lock()
_boards: LRUCache[object, tuple[UUID, BoardSnapshot]] = LRUCache(MAX_BYTES, _size)
_loading: defaultdict[int, Lock] = defaultdict(Lock)


def snapshot(board: Board, cost: Cost | None = None) -> BoardSnapshot:
    """The board as the database has it now, by the detector version that `board` names."""
    cost = cost or cast(Cost, board.cost)
    key, stamp = (board.id, board.created, board.ranked_by_id, cost), _stamp(board)
    with _loading[board.id]:
        with _lock:
            known_stamp, known = _boards.get(key, (None, None))
        # The stamp is read again, since another thread may have loaded a later state meanwhile.
        if known and (known_stamp == stamp or known_stamp == (stamp := _stamp(board))):
            return known
        sums = known.pairings.sums if known else None
        del known
        loaded = load(board, cost, _evict(key))
        made = BoardSnapshot(board, loaded, entrants(board, loaded.results), sums)
        with _lock:
            _boards[key] = stamp, made
        return made


def _evict(key: object) -> Loaded | None:
    """Free all that was derived from a board's old results, and hand those over."""
    with _lock:
        entry = _boards.pop(key, None)
    return entry[1].loaded if entry else None


def clear() -> None:
    with _lock:
        _boards.clear()


def _stamp(board: Board) -> UUID:
    return Board.objects.values_list("stamp", flat=True).get(id=board.id)
