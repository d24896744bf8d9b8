"""Meter code that makes a task's calls by itself, in any order and at any moment."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from time import perf_counter

from matches.referee.steps import Called, Returned
from roster.calls import Prompt, Reply
from roster.protocols.failures import Failure
from roster.strategies.seat import Ask

MOST_CALLS = 200
Call = Callable[[Prompt, bool], Awaitable[tuple[int, Called]]]
"""Makes a call that may overlap another, and returns its step's number and the step."""


class Delegation:
    """One execution of the code. A request that an earlier one made gets its saved reply.

    Its clock counts the code's time between calls and each call's metered seconds, but not the
    time that a call waits for us. Calls in parallel count as the longest.
    """

    def __init__(self, call: Call, saved: Mapping[int, Called]) -> None:
        self.used: dict[int, Called] = {}
        self._call = call
        self._saved = defaultdict(list)
        for number, step in sorted(saved.items()):
            self._saved[step.reply.request].append((number, step))
        self._clock = self._last_start = 0.0
        self._idle_since = perf_counter()
        self._asked = 0
        self._in_flight: set[asyncio.Task[Reply]] = set()
        self._interruption: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

    async def run(self, code: Callable[[Ask], Awaitable[Reply]], most_idle: float) -> Returned:
        """Run the code to its end. Raise what interrupted a call, even if the code caught it."""
        work = asyncio.ensure_future(code(self._ask))
        try:
            while not (work.done() or self._interruption.done()) and self._idle < most_idle:
                ends: list[asyncio.Future[object]] = [work, self._interruption]  # type: ignore[list-item]
                await asyncio.wait(
                    ends, timeout=most_idle - self._idle, return_when="FIRST_COMPLETED"
                )
        except asyncio.CancelledError:
            await self._cancel_calls()
            raise
        finally:
            finished = not work.cancel()
        self._clock += self._idle
        self._asked = MOST_CALLS
        await asyncio.gather(*self._in_flight)  # they are paid for, so they are saved
        if self._interruption.done():
            raise self._interruption.result()
        hung = Reply.without_call(
            failure=f"{Failure.OWN_CODE} neither made a call nor returned for {most_idle:g} s."
        )
        draft = work.result() if finished else hung
        own_seconds = max(0.0, self._clock - sum(map(_longest, in_groups(self.used))))
        return Returned(draft.text, draft.failure, own_seconds, tuple(sorted(self.used)))

    async def _cancel_calls(self) -> None:
        """End the calls in flight now, while they can still be billed."""
        self._asked = MOST_CALLS
        for call in self._in_flight:
            call.cancel()
        await asyncio.gather(*self._in_flight, return_exceptions=True)

    @property
    def _idle(self) -> float:
        return 0.0 if self._in_flight else perf_counter() - self._idle_since

    async def _ask(self, prompt: Prompt) -> Reply:
        if self._asked >= MOST_CALLS:
            return Reply.without_call(
                failure=f"{Failure.OWN_CODE} may make {MOST_CALLS} calls for a task."
            )
        self._asked += 1
        self._clock += self._idle
        task = asyncio.ensure_future(self._timed(prompt, self._clock, bool(self._in_flight)))
        self._in_flight.add(task)
        return await asyncio.shield(task)

    async def _timed(self, prompt: Prompt, start: float, overlapped: bool) -> Reply:
        try:
            if self._saved and (earlier := self._saved[prompt.digest]):
                number, step = earlier.pop(0)
                start = self._last_start if step.overlapped else start
            else:
                number, step = await self._call(prompt, overlapped)
        except Exception as error:
            if not self._interruption.done():
                self._interruption.set_result(error)
            return Reply.without_call(
                failure="The run has been interrupted, and this task will be played again."
            )
        finally:
            self._in_flight.discard(asyncio.current_task())
            self._idle_since = perf_counter()
        self.used[number], self._last_start = step, start
        self._clock = max(self._clock, start + step.reply.seconds)
        return step.reply


def in_groups(calls: Mapping[int, Called]) -> list[list[Called]]:
    """Put numbered calls in order, with those that overlapped together."""
    groups: list[list[Called]] = []
    for _, step in sorted(calls.items()):
        if not (step.overlapped and groups):
            groups.append([])
        groups[-1].append(step)
    return groups


def _longest(group: list[Called]) -> float:
    return max(step.reply.seconds for step in group)
