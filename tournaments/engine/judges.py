"""A worker's detectors, each scoring in batches on a thread of its own."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor

from matches.cases import Case, Verdict
from matches.detectors import Detector, Progress
from matches.judging import judge
from tournaments.engine.threads import Batcher, unattended

log = logging.getLogger(__name__)
BATCH_SECONDS = 0.5
RETRY_WAITS = (0.2, 1, 3)


class Judge:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._thread = ThreadPoolExecutor(1, "detector")
        self._batches: Batcher[Case, Verdict] = Batcher(self._judge_batch, most=2)
        self._preparing = asyncio.Lock()

    async def prepare(self, progress: Progress) -> None:
        async with self._preparing:
            await unattended(self._detector.prepare, progress)

    async def __call__(self, case: Case) -> Verdict:
        attempt: Awaitable[Verdict] = self._batches(case)
        for wait in RETRY_WAITS:
            try:
                return await attempt
            except Exception as error:
                log.warning("The detector failed, and will be asked again: %r", error)
            await asyncio.sleep(wait)
            attempt = self._judge_alone(case)
        return await attempt

    def close(self) -> None:
        self._batches.abandon()
        self._thread.shutdown(cancel_futures=True)

    async def _judge_alone(self, case: Case) -> Verdict:
        """So that an answer which breaks the detector holds up no other."""
        return (await self._judge_batch([case]))[0]

    async def _judge_batch(self, cases: list[Case]) -> list[Verdict]:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._judge, cases)

    def _judge(self, cases: list[Case]) -> list[Verdict]:
        began = time.perf_counter()
        verdicts = judge(self._detector, cases, skip_invalid=True)
        # Batches as large as stay short, so that progress shows and Ctrl-C is prompt.
        fits = int(BATCH_SECONDS * len(cases) / (time.perf_counter() - began + 1e-6))
        self._batches.most = max(2, min(fits, 2 * self._batches.most, 128))
        return verdicts
