"""What the calls to one endpoint know between them: whether it is up, and whether to hold off."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from math import inf
from time import perf_counter

from roster.calls import Prompt
from roster.protocols import sample_prompt
from roster.protocols.patience import Patience

_PROBE_TOKENS = 16


class Health:
    """Times are readings of `perf_counter`."""

    def __init__(self, protocol: str, patience: Patience, timeout: float) -> None:
        self._patience = patience
        self._timeout = timeout
        self._easy_prompt = sample_prompt(protocol, "Reply with the word OK.")
        self._latency = 0.0
        self._answered_sent = -inf
        self._probe_failed = -inf
        self._outage_seen = -inf
        self._resume = -inf
        self._probing = asyncio.Lock()
        self.last_answer = -inf
        self.in_flight = 0

    def note_answer(self, prompt: Prompt, sent: float, received: float) -> None:
        self._answered_sent = max(self._answered_sent, sent)
        self.last_answer, self._latency, self._easy_prompt = received, received - sent, prompt

    def note_timeout(self) -> None:
        """Several calls left hanging in a long silence mean an outage, not a hard prompt."""
        now = perf_counter()
        if self.in_flight > 1 and now - self.last_answer > self._timeout / 2:
            self._outage_seen = now

    def was_down_since(self, moment: float) -> bool:
        return max(self._outage_seen, self._probe_failed) >= moment

    def cool_down(self, seconds: float) -> None:
        self._resume = max(self._resume, perf_counter() + seconds)

    async def cooled(self) -> None:
        while (wait := self._resume - perf_counter()) > 0:
            await asyncio.sleep(wait)

    async def is_up_since(
        self, moment: float, probe: Callable[[Prompt, float], Awaitable[bool]]
    ) -> bool:
        """Whether a call sent after `moment` gets an answer; failing that, one shared probe.

        An answer to an earlier call proves nothing: a server that is shutting down finishes those.
        """
        await asyncio.sleep(self._patience.grace)
        async with self._probing:
            if max(self._answered_sent, self._probe_failed) < moment:
                prompt = replace(self._easy_prompt, max_tokens=_PROBE_TOKENS)
                timeout = min(self._timeout, max(self._patience.probe_timeout, 2 * self._latency))
                if not await probe(prompt, timeout):
                    self._probe_failed = perf_counter()
        return self._answered_sent >= moment
