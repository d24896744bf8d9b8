"""Keeps boards in this process's memory for as long as their stamps stay the same."""

from collections import OrderedDict
from dataclasses import dataclass, field
from threading import Lock
from uuid import UUID

from leaderboard.standings.loading import Loaded, load
from leaderboard.standings.profiles import profiles
from leaderboard.standings.snapshot import Snapshot
from matches.models import Board

MAX_BOARDS = 16
# Of results; all that is derived from them takes about as much again.
MAX_BYTES = 64 * 2**20


@dataclass
class _Entry:
    lock: Lock = field(default_factory=Lock)
    stamp: UUID | None = None
    loaded: Loaded | None = None
    snapshot: Snapshot | None = None
    size: int = 0


_lock = Lock()
_entries: OrderedDict[tuple[int, str], _Entry] = OrderedDict()


def snapshot(board: Board) -> Snapshot:
    """The board as the database has it now, however old the `board` object is."""
    stamp = _stamp(board)
    key = (board.id, board.created.isoformat())
    with _lock:
        entry = _entries.setdefault(key, _Entry())
        _entries.move_to_end(key)
    with entry.lock:
        if entry.snapshot is None or entry.stamp != stamp:
            # Asked again, as another thread may have loaded a later state while this one waited.
            stamp = _stamp(board)
        if entry.snapshot is None or entry.stamp != stamp:
            entry.snapshot = None
            entry.loaded = load(board, entry.loaded)
            results = entry.loaded.results
            entry.snapshot = Snapshot(board.id, entry.loaded, profiles(board, results))
            entry.stamp, entry.size = stamp, results.nbytes + 100 * len(entry.snapshot.index) ** 2
            _trim()
        return entry.snapshot


def clear() -> None:
    with _lock:
        _entries.clear()


def _stamp(board: Board) -> UUID:
    return Board.objects.values_list("stamp", flat=True).get(id=board.id)


def _trim() -> None:
    """Forget the boards used longest ago. The largest is spared, being the dearest to load."""
    with _lock:
        largest = max(_entries, key=lambda key: _entries[key].size, default=None)
        others = [key for key in _entries if key != largest]
        while len(others) >= MAX_BOARDS or sum(_entries[k].size for k in others[:-1]) > MAX_BYTES:
            del _entries[others.pop(0)]
