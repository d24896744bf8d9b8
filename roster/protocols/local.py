"""The `local` protocol: a small model on this machine's CPU, run off the event loop."""

import asyncio
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from roster.calls import Bill, Prompt, Reply, Stalled, Target
from roster.local import chat
from roster.local.hub import ModelUnavailable, Progress, explained
from roster.protocols.failures import Failure
from roster.protocols.scrub import Scrubber


class LocalClient:
    def __init__(self, target: Target, timeout: float) -> None:
        self.quirks = set(target.quirks)
        self._target = target
        self._timeout = timeout
        # One thread, so that an agent holds one place in the queue for the CPU.
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="local-model")

    def prepare(self, progress: Progress | None) -> None:
        with _stalling():
            chat.load(self._repo(), progress)

    async def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    async def ask(self, prompt: Prompt, bill: Bill) -> Reply:
        repo, stop = self._repo(), threading.Event()
        try:
            with _stalling():
                work = self._worker.submit(self._answer, repo, prompt, stop)
                return await asyncio.wrap_future(work)
        finally:
            stop.set()

    def _repo(self) -> str:
        if not self._target.trusted:
            raise Stalled("Only the operator can enter a local model.", needs_owner=True)
        try:
            return chat.resolve(self._target.model)
        except ValueError as error:
            raise Stalled(str(error), needs_owner=True) from None

    def _answer(self, repo: str, prompt: Prompt, stop: threading.Event) -> Reply:
        model = chat.load(repo)
        with explained(f"Could not run {repo}"):
            reply = model.answer(prompt, self._timeout, stop)
        text = Scrubber().answer(reply.text)
        failure = "" if text else reply.failure or Failure.EMPTY.value
        return replace(reply, text=text, model=repo, failure=failure)


@contextmanager
def _stalling() -> Iterator[None]:
    try:
        yield
    except ModelUnavailable as error:
        raise Stalled(str(error)) from error
