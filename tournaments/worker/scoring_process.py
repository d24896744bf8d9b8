"""Scoring on a second core, for a detector that is all Python and so holds the GIL."""

import asyncio
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from types import ModuleType

from matches import detectors
from matches.cases import Case
from matches.detectors import Detector
from tournaments.worker.scorers import Scored, ThreadScorer, score_batch

WORTH_A_PROCESS = 100
"""Answers. A small tournament ends sooner than a process starts."""


def local_scorer(detector: Detector) -> ThreadScorer:
    """A model frees the GIL while it works, and must take turns with the models of this process."""
    return ProcessScorer(detector) if detector.name == "lexical" else ThreadScorer(detector)


class ProcessScorer(ThreadScorer):
    """Scores on a thread until its process is ready, and again if that process dies."""

    # The next batch waits at the process while this one's verdicts travel back.
    batches_at_once = 2

    def __init__(self, detector: Detector) -> None:
        super().__init__(detector)
        self._scored = 0
        self._pool: ProcessPoolExecutor | None = None
        self._started: Future[Scored] = Future()

    async def score(self, cases: list[Case]) -> Scored:
        self._scored += len(cases)
        if self._pool is None and self._scored >= WORTH_A_PROCESS:
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(1, context, _live_as_long_as_parent)
            with _main_module_hidden():
                self._started = self._pool.submit(_score, self.detector.name, [])
        if self._pool and self._started.done():
            with suppress(BrokenProcessPool):
                return await asyncio.wrap_future(
                    self._pool.submit(_score, self.detector.name, cases)
                )
        return await super().score(cases)

    def close(self) -> None:
        super().close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """A spawned process imports the main module, which would run a user's script a second time."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _score(name: str, cases: list[Case]) -> Scored:
    return score_batch(detectors.get(name), cases)


def collect_garbage_seldom() -> None:
    """Play and scoring make many short-lived tuples and sets, and almost no cycles."""
    gc.set_threshold(50_000)


def _live_as_long_as_parent() -> None:
    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
