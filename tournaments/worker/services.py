"""What the jobs of one worker share."""

import asyncio
from collections.abc import Callable

from matches.detector_versions import detector_of
from matches.detectors import Detector
from matches.models import Board, Task
from roster.strategies.seat import Snapshot
from tournaments.queue.limits import Instruction
from tournaments.worker import journal, rivals
from tournaments.worker.connections import ConnectionPool
from tournaments.worker.scorers import Scorer, ScoringBatcher
from tournaments.worker.scoring_process import local_scorer
from tournaments.worker.threads import Batcher, Database


class Services:
    def __init__(self, scorer_for: Callable[[Detector], Scorer] = local_scorer) -> None:
        self._scorer_for = scorer_for
        self.db = Database()
        self.pool = ConnectionPool()
        self.journal: Batcher[journal.Entry, Instruction] = Batcher(
            lambda entries: self.db(journal.commit, entries, again=journal.commit_again), most=1000
        )
        self.rivals: Batcher[rivals.Question, tuple[Snapshot, ...] | rivals.Behind] = Batcher(
            lambda questions: self.db(rivals.look, questions), most=200
        )
        self._batchers: dict[tuple[str, int | None, str], ScoringBatcher] = {}
        self._pace = asyncio.Lock()
        self.withdrawn: set[int] = set()
        """The tasks to send to nobody, as they were at the latest claim or heartbeat."""

    async def read_withdrawn(self) -> None:
        tasks = Task.objects.filter(withdrawn=True).values_list("id", flat=True)
        self.withdrawn = await self.db(lambda: set(tasks.all()))

    async def batcher_for(self, board: Board) -> ScoringBatcher:
        detector = await self.db(detector_of, board)
        key = (detector.name, board.version.judge_id, detector.version)
        if key not in self._batchers:
            self._batchers[key] = ScoringBatcher(self._scorer_for(detector))
        return self._batchers[key]

    async def pace(self) -> None:
        """Start one call per turn of the loop, so that no reply waits behind a crowd of them."""
        async with self._pace:
            await asyncio.sleep(0)

    def close(self) -> None:
        for judge in self._batchers.values():
            judge.close()
        self.db.close()
