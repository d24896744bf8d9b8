"""Scoring on other cores, for a detector that is all Python and so holds the GIL."""

import asyncio
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from types import ModuleType

from matches import detectors
from matches.cases import Case
from matches.detectors import Detector
from roster.local import cpu
from roster.strategies.seat import together
from tournaments.worker.scorers import Scored, ThreadScorer, score_batch

WORTH_A_PROCESS = 100
"""Answers. A small tournament ends sooner than a process starts."""
MOST_PROCESSES = 4
"""This many score as fast as one worker can play."""
SHORT_ANSWER = 100
"""Characters. One process keeps up with answers this short, and more would only add messages."""


def local_scorer(detector: Detector) -> ThreadScorer:
    """A model frees the GIL while it works, and must take turns with the models of this process."""
    return ProcessScorer(detector) if detector.name == "lexical" else ThreadScorer(detector)


class ProcessScorer(ThreadScorer):
    """Scores on a thread until a process is ready, and again if that process dies."""

    # The next batch waits at the processes while this one's verdicts travel back.
    batches_at_once = 2

    def __init__(self, detector: Detector) -> None:
        super().__init__(detector)
        self._scored = 0
        self._most = min(cpu.threads(), MOST_PROCESSES)
        self._processes: list[_Process] = []

    async def score(self, cases: list[Case]) -> Scored:
        self._scored += len(cases)
        short = sum(len(case.answer) for case in cases) <= SHORT_ANSWER * len(cases)
        wanted = 1 if short else self._most
        while self._scored >= WORTH_A_PROCESS and len(self._processes) < wanted:
            self._processes.append(_Process(self.detector.name))
        if ready := [process for process in self._processes[:wanted] if process.started.done()]:
            with suppress(BrokenProcessPool):
                return await _shared_out(cases, ready)
        return await super().score(cases)

    def close(self) -> None:
        super().close()
        for process in self._processes:
            process.pool.shutdown(cancel_futures=True)


class _Process:
    def __init__(self, detector: str) -> None:
        self._detector = detector
        context = multiprocessing.get_context("spawn")
        self.pool = ProcessPoolExecutor(1, context, _live_as_long_as_parent)
        with _main_module_hidden():
            self.started = self.pool.submit(_score, detector, [])

    async def score(self, cases: list[Case]) -> Scored:
        return await asyncio.wrap_future(self.pool.submit(_score, self._detector, cases))


async def _shared_out(cases: list[Case], processes: list[_Process]) -> Scored:
    """A passage always goes to the same process, which reads it once for all its answers."""
    owners = [processes[hash(case.brief.source) % len(processes)] for case in cases]
    shares: defaultdict[_Process, list[Case]] = defaultdict(list)
    for owner, case in zip(owners, cases, strict=True):
        shares[owner].append(case)
    scored = await together(process.score(share) for process, share in shares.items())
    verdicts = {process: iter(each) for process, (each, _) in zip(shares, scored, strict=True)}
    return [next(verdicts[owner]) for owner in owners], max((s for _, s in scored), default=0)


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
