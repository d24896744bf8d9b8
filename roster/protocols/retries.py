"""When a failing endpoint is tried again, and whether it is up. All times are in seconds."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from math import inf
from time import perf_counter

from roster.calls import Prompt
from roster.protocols import sample_prompt
from roster.protocols.token_limits import PROBE_TOKENS


@dataclass(frozen=True, slots=True)
class RetryPolicy:
    """How long a failing endpoint is given."""

    delays: tuple[float, ...] = (0.5, 1.0, 2.0)
    """The wait before each retry."""
    retry_window: float = 8.0
    """No retry starts later than this after a call's first failure, whatever Retry-After says."""
    longest_cool_down: float = 20.0
    """The cap on a rate limit's Retry-After."""
    limit_window: float = 65.0
    """How long an endpoint that was answering may send only 429s: most limits are per minute."""
    most_limited: int = 40
    """The most 429s for one call, however well other calls fare."""
    grace: float = 0.25
    """The wait for another call to show that the endpoint is up, before paying for a probe."""
    probe_timeout: float = 15.0


DEFAULT = RetryPolicy()
"""The policy of a Caller that is given none."""

BRIEF = RetryPolicy((0.01, 0.01, 0.01), 1.0, 0.05, 0.1, grace=0.01, probe_timeout=2.0)
"""The policy for when failing fast matters more than riding out a fault."""


class Health:
    """What the calls to one endpoint know between them. Times are readings of `perf_counter`."""

    def __init__(self, protocol: str, policy: RetryPolicy, timeout: float) -> None:
        self._policy = policy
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
        self.only_slow = False
        """Whether a call timed out twice while the endpoint was up, so that a retry is wasted."""

    def note_answer(self, prompt: Prompt, sent: float, received: float) -> None:
        self._answered_sent = max(self._answered_sent, sent)
        self.only_slow &= prompt.max_tokens == PROBE_TOKENS
        self.last_answer, self._latency, self._easy_prompt = received, received - sent, prompt

    def note_timeout(self) -> None:
        """Several calls left hanging in a long silence mean an outage, not a hard prompt."""
        now = perf_counter()
        silent = now - self.last_answer > self._timeout / 2
        if self.in_flight > 1 and silent and not self.only_slow:
            self._outage_seen = now

    def was_down_since(self, moment: float) -> bool:
        return max(self._outage_seen, self._probe_failed) >= moment

    def cool_down(self, seconds: float) -> None:
        self._resume = max(self._resume, perf_counter() + seconds)

    async def cooled(self) -> None:
        while (wait := self._resume - perf_counter()) > 0:
            await asyncio.sleep(wait)

    async def is_up_since(
        self, moment: float, failed: Prompt, probe: Callable[[Prompt, float], Awaitable[bool]]
    ) -> bool:
        """Whether a call sent after `moment` gets an answer; failing that, one shared probe.

        An answer to an earlier call proves nothing: a server that is shutting down finishes those.
        """
        await asyncio.sleep(self._policy.grace)
        async with self._probing:
            if max(self._answered_sent, self._probe_failed) < moment:
                # It has the failed call's settings, so that a refused one stalls the agent.
                settings = {k: v for k, v in failed.parameters.items() if k != "max_tokens"}
                prompt = replace(self._easy_prompt, max_tokens=PROBE_TOKENS, parameters=settings)
                timeout = min(self._timeout, max(self._policy.probe_timeout, 2 * self._latency))
                if not await probe(prompt, timeout):
                    self._probe_failed = perf_counter()
        return self._answered_sent >= moment
