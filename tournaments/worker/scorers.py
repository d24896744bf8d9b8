"""A worker's detectors, each scoring in batches away from the event loop."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from matches.cases import Case, Verdict
from matches.detectors import Detector, Progress
from matches.judging import judge
from roster.local.hub import ModelUnavailable
from tournaments.worker.threads import Batcher, unattended

log = logging.getLogger(__name__)
BATCH_SECONDS = 0.5
SMALLEST_BATCH, LARGEST_BATCH = 2, 128
RETRY_WAITS = (0.2, 1, 3)

Scored = tuple[list[Verdict], float]
"""A batch's verdicts, and the seconds that the detector took."""


class Scorer(Protocol):
    """Where one detector runs."""

    detector: Detector
    batches_at_once: int

    async def prepare(self, progress: Progress) -> None: ...

    async def score(self, cases: list[Case]) -> Scored: ...

    def close(self) -> None: ...


def score_batch(detector: Detector, cases: list[Case]) -> Scored:
    began = time.perf_counter()
    return judge(detector, cases, skip_invalid=True), time.perf_counter() - began


class ThreadScorer:
    batches_at_once = 1

    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self._thread = ThreadPoolExecutor(1, "detector")

    async def prepare(self, progress: Progress) -> None:
        await unattended(self.detector.prepare, progress)

    async def score(self, cases: list[Case]) -> Scored:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, score_batch, self.detector, cases)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)


class ScoringBatcher:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._batches: Batcher[Case, Verdict] = Batcher(
            self._judge_batch, most=SMALLEST_BATCH, at_once=scorer.batches_at_once
        )
        self._preparing = asyncio.Lock()

    async def prepare(self, progress: Progress) -> None:
        async with self._preparing:
            await self._scorer.prepare(progress)

    async def __call__(self, case: Case) -> Verdict:
        attempt: Awaitable[Verdict] = self._batches(case)
        for wait in RETRY_WAITS:
            try:
                return await attempt
            except ModelUnavailable:
                raise
            except Exception as error:
                log.warning("The detector failed, and will be asked again: %r", error)
            await asyncio.sleep(wait)
            attempt = self._judge_alone(case)
        return await attempt

    def close(self) -> None:
        self._batches.abandon()
        self._scorer.close()

    async def _judge_alone(self, case: Case) -> Verdict:
        """Score one answer, so that one which breaks the detector holds up no other."""
        return (await self._judge_batch([case]))[0]

    async def _judge_batch(self, cases: list[Case]) -> list[Verdict]:
        verdicts, seconds = await self._scorer.score(cases)
        # Batches as large as stay short, so that progress shows and Ctrl-C is prompt.
        fits = int(BATCH_SECONDS * len(cases) / (seconds + 1e-6))
        self._batches.most = max(SMALLEST_BATCH, min(fits, 2 * self._batches.most, LARGEST_BATCH))
        return verdicts
