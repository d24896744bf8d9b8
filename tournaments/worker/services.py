"""What the jobs of one worker share."""

import asyncio
from collections.abc import Callable

from matches.detector_versions import detector_of
from matches.detectors import Detector
from matches.models import Board, Task
from roster.strategies.seat import Snapshot
from tournaments.queue.limits import Signal
from tournaments.worker import journal, rivals
from tournaments.worker.connections import ConnectionPool
from tournaments.worker.scorers import Judge, Scorer
from tournaments.worker.scoring_process import local_scorer
from tournaments.worker.threads import Batcher, Database


class Services:
    def __init__(self, scorer_for: Callable[[Detector], Scorer] = local_scorer) -> None:
        self._scorer_for = scorer_for
        self.db = Database()
        self.switchboard = ConnectionPool()
        self.journal: Batcher[journal.Entry, Signal] = Batcher(
            lambda entries: self.db(journal.commit, entries, again=journal.commit_again), most=1000
        )
        self.rivals: Batcher[rivals.Question, tuple[Snapshot, ...] | rivals.Behind] = Batcher(
            lambda questions: self.db(rivals.look, questions), most=200
        )
        self._judges: dict[tuple[str, int | None, str], Judge] = {}
        self._pace = asyncio.Lock()
        self.withdrawn: set[int] = set()
        """The tasks to send to nobody, as they were at the latest claim or heartbeat."""

    async def read_withdrawn(self) -> None:
        tasks = Task.objects.filter(withdrawn=True).values_list("id", flat=True)
        self.withdrawn = await self.db(lambda: set(tasks.all()))

    async def judge_for(self, board: Board) -> Judge:
        detector = await self.db(detector_of, board)
        key = (detector.name, board.judge_id, detector.version)
        if key not in self._judges:
            self._judges[key] = Judge(self._scorer_for(detector))
        return self._judges[key]

    async def pace(self) -> None:
        """Start one call per turn of the loop, so that no reply waits behind a crowd of them."""
        async with self._pace:
            await asyncio.sleep(0)

    def close(self) -> None:
        for judge in self._judges.values():
            judge.close()
        self.db.close()
