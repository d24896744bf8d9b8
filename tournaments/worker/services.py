"""What the jobs of one worker share."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakValueDictionary

from matches.detectors import Detector
from matches.detectors.ballots import Marks
from matches.models import Task
from roster.strategies.seat import Snapshot
from tournaments.queue.limits import Instruction, dollars_left
from tournaments.worker import journal, records, rivals
from tournaments.worker.budgets import Budgets
from tournaments.worker.connections import ConnectionPool
from tournaments.worker.scorers import Scorer, ScoringBatcher
from tournaments.worker.scoring_process import local_scorer
from tournaments.worker.threads import Batcher, Database

RESULTS_GAP = 0.1
"""Finished runs are stored together, at most once in so many seconds. Their steps are saved."""


class Services:
    def __init__(self, scorer_for: Callable[[Detector], Scorer] = local_scorer) -> None:
        self._scorer_for = scorer_for
        self.db = Database()
        self.pool = ConnectionPool()
        self.budgets = Budgets()
        self.texts = ThreadPoolExecutor(1, "texts")
        """Checks and splits the answers that an LLM judge is to mark."""
        self.marking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        """By digest, so that one request is in flight only once, however many jobs need it."""
        self.stored_marks: Batcher[str, Marks | None] = Batcher(
            lambda digests: self.db(records.stored_marks, digests), most=500
        )
        self.journal: Batcher[journal.Entry, Instruction] = Batcher(
            lambda entries: self.db(journal.commit, entries, again=journal.commit_again), most=1000
        )
        self.results: Batcher[journal.Result, Instruction] = Batcher(
            lambda entries: self.db(journal.commit_results, entries), most=200, gap=RESULTS_GAP
        )
        self.rivals: Batcher[rivals.Question, tuple[Snapshot, ...] | rivals.Behind] = Batcher(
            lambda questions: self.db(rivals.look, questions), most=200
        )
        self._batchers: dict[tuple[str, str], ScoringBatcher] = {}
        self._pace = asyncio.Lock()
        self.withdrawn: set[int] = set()
        """The tasks to send to nobody, as they were at the latest claim or heartbeat."""

    async def read_limits(self, worker: str) -> None:
        """Learn which tasks are withdrawn, and how many dollars are left."""
        tasks = Task.objects.filter(withdrawn=True).values_list("id", flat=True)
        self.withdrawn, money = await self.db(lambda: (set(tasks), dollars_left(worker)))
        self.budgets.update(*money)

    def batcher_for(self, detector: Detector) -> ScoringBatcher:
        if (key := (detector.name, detector.version)) not in self._batchers:
            self._batchers[key] = ScoringBatcher(self._scorer_for(detector))
        return self._batchers[key]

    async def pace(self) -> None:
        """Start one call per turn of the loop, so that no reply waits behind a crowd of them."""
        async with self._pace:
            await asyncio.sleep(0)

    def close(self) -> None:
        for batcher in self._batchers.values():
            batcher.close()
        self.texts.shutdown(cancel_futures=True)
        self.db.close()
