"""Call an endpoint over HTTP, and tell a prompt that it fails on from an outage."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from time import perf_counter

from roster.calls import Bill, Prompt, Reply, Stalled, Target, Usage
from roster.local.hub import Progress
from roster.protocols import chat
from roster.protocols.failures import Failure
from roster.protocols.meter import Attempts, charge, is_metered, truncation_warning, with_abandoned
from roster.protocols.retries import Health, RetryPolicy
from roster.protocols.scrub import Scrubber
from roster.protocols.transport import Transport
from roster.protocols.urls import split_url
from roster.protocols.wire import Completion, Fault, FaultKind, mapping

log = logging.getLogger(__name__)

Exchange = Callable[[Transport, Target, Prompt, set[str]], Awaitable[Completion]]
"""All that a protocol supplies: one attempt, which may raise Fault or add to the quirks."""

_MAX_MODEL_NAME = 100
_FIRST_GUESS_OF_OUTPUT = 256


class RemoteClient:
    def __init__(
        self, target: Target, exchange: Exchange, timeout: float, policy: RetryPolicy
    ) -> None:
        self.quirks = set(target.quirks)
        self._target = target = replace(target, key=target.key.strip())
        self._exchange = exchange
        self._timeout = timeout
        self._policy = policy
        self._flaw = _flaw(target)
        self._metered = is_metered(target)
        self._http = Transport(target)
        self._health = Health(target.protocol, policy, timeout)
        self._scrub = Scrubber(target.key)
        self._warned = False
        self._usual_output = _FIRST_GUESS_OF_OUTPUT

    def prepare(self, progress: Progress | None) -> None:
        """A remote model needs nothing from this machine."""

    async def close(self) -> None:
        await self._http.close()

    async def ask(self, prompt: Prompt, bill: Bill) -> Reply:
        if self._flaw:
            raise Stalled(self._flaw, needs_owner=True)
        attempts = Attempts(bill)
        try:
            reply = await self._answer(prompt, attempts)
        except Stalled as stalled:
            failed = Reply("", Usage(), 0.0, calls=0, errors=tuple(attempts.errors))
            stalled.attempts = self._with_abandoned(failed, prompt, attempts.abandoned)
            raise
        except asyncio.CancelledError:
            self._bill_abandoned(prompt, attempts)
            raise
        if not attempts.abandoned:
            self._usual_output = reply.usage.output or self._usual_output
        return self._with_abandoned(reply, prompt, attempts.abandoned)

    def _bill_abandoned(self, prompt: Prompt, attempts: Attempts) -> None:
        if attempts.abandoned:
            attempts.bill(self._with_abandoned(Reply.without_call(), prompt, attempts.abandoned))

    def _with_abandoned(self, reply: Reply, prompt: Prompt, count: int) -> Reply:
        if not count:
            return reply
        usage = with_abandoned(reply.usage, prompt, count, self._usual_output)
        billed = reply.billed_usd and reply.billed_usd * (1 + count)
        return replace(
            reply, usage=usage, calls=reply.calls + count, estimated=True, billed_usd=billed
        )

    async def _answer(self, prompt: Prompt, attempts: Attempts) -> Reply:
        outcome = await self._attempt(prompt, attempts)
        if isinstance(outcome, Fault):
            outcome = await self._retry(prompt, attempts, outcome)
        if isinstance(outcome, Fault):
            outcome = await self._settle(prompt, attempts, outcome)
        if isinstance(outcome, Fault):
            return self._non_answer(prompt, attempts)
        return self._reply(prompt, attempts, outcome)

    async def _retry(self, prompt: Prompt, attempts: Attempts, fault: Fault) -> Completion | Fault:
        closes = perf_counter() + self._policy.retry_window
        for delay in self._policy.delays:
            left = closes - perf_counter()
            if fault.kind is not FaultKind.TRANSIENT or left <= 0:
                break
            await asyncio.sleep(min(max(delay, fault.retry_after), left))
            outcome = await self._attempt(prompt, attempts)
            if isinstance(outcome, Completion):
                return outcome
            fault = outcome
        return fault

    async def _settle(self, prompt: Prompt, attempts: Attempts, fault: Fault) -> Completion | Fault:
        """Let a fault stand only if it happened between two signs of life."""
        await self._require_life(prompt, attempts)
        final = fault.kind in (FaultKind.REJECTED, FaultKind.TIMEOUT)
        if final and not self._health.was_down_since(attempts.spans[-1][0]):
            return fault
        outcome = await self._attempt(prompt, attempts)
        if isinstance(outcome, Fault):
            await self._require_life(prompt, attempts)
            self._health.only_slow = fault.kind is outcome.kind is FaultKind.TIMEOUT
        return outcome

    async def _require_life(self, prompt: Prompt, attempts: Attempts) -> None:
        probe = partial(self._probe, Attempts(attempts.bill))
        if not await self._health.is_up_since(attempts.spans[-1][1], prompt, probe):
            raise Stalled(_gave_up(attempts))

    async def _probe(self, attempts: Attempts, prompt: Prompt, timeout: float) -> bool:
        """Ask a question of our own. It costs money, but is no part of any answer's costs."""
        try:
            outcome = await self._attempt(prompt, attempts, timeout)
        finally:
            self._bill_abandoned(prompt, attempts)
        if isinstance(outcome, Completion):
            reply = self._reply(prompt, attempts, outcome)
            attempts.bill(replace(reply, failure="", errors=(), warnings=()))
        return isinstance(outcome, Completion)

    async def _attempt(
        self, prompt: Prompt, attempts: Attempts, timeout: float | None = None
    ) -> Completion | Fault:
        """Send the prompt, again after each rate limit: those say nothing about the prompt."""
        streak, began = 0, 0.0
        for _ in range(self._policy.most_limited):
            outcome = await self._send(prompt, attempts, timeout or self._timeout)
            if isinstance(outcome, Completion) or outcome.kind is not FaultKind.LIMITED:
                return outcome
            if not streak or self._health.last_answer > began:
                streak, began = 0, perf_counter()
            if self._limit_persists(streak):
                break
            self._health.cool_down(self._cool_down(streak, outcome))
            streak += 1
        raise Stalled(_gave_up(attempts))

    def _limit_persists(self, streak: int) -> bool:
        silence = perf_counter() - self._health.last_answer
        return streak >= len(self._policy.delays) and silence > self._policy.limit_window

    def _cool_down(self, streak: int, fault: Fault) -> float:
        doubling = min(self._policy.delays, default=0.0) * 2.0**streak
        return min(max(doubling, fault.retry_after), self._policy.longest_cool_down)

    async def _send(self, prompt: Prompt, attempts: Attempts, timeout: float) -> Completion | Fault:
        await self._health.cooled()
        sent = perf_counter()
        try:
            outcome = await self._exchange_within(prompt, timeout)
        except asyncio.CancelledError:
            attempts.abandoned += 1
            raise
        received = perf_counter()
        attempts.spans.append((sent, received))
        if isinstance(outcome, Completion):
            self._health.note_answer(prompt, sent, received)
            return outcome
        attempts.errors.append(self._scrub.line(str(outcome)))
        attempts.abandoned += outcome.kind is FaultKind.TIMEOUT
        if outcome.kind is FaultKind.LIMITED:
            attempts.turned_away += received - sent
        if outcome.kind is FaultKind.OWNER:
            raise Stalled(attempts.errors[-1], needs_owner=True)
        return outcome

    async def _exchange_within(self, prompt: Prompt, timeout: float) -> Completion | Fault:
        """Return any Fault, so that its unscrubbed words are never another error's context."""
        self._health.in_flight += 1
        try:
            async with asyncio.timeout(timeout):
                return await self._exchange(self._http, self._target, prompt, self.quirks)
        except TimeoutError:
            self._health.note_timeout()
            return Fault(FaultKind.TIMEOUT, f"{Failure.NO_REPLY} within {timeout:g} s.")
        except Fault as fault:
            return fault.with_traceback(None)
        finally:
            self._health.in_flight -= 1

    def _reply(self, prompt: Prompt, attempts: Attempts, completion: Completion) -> Reply:
        usage, estimated = charge(prompt, completion, self._metered)
        text = "" if completion.failure else self._scrub.answer(completion.text)
        decision = completion.decision
        choices = tuple(map(self._scrub.data, completion.choices)) if prompt.chat else ()
        if choices and not completion.failure:  # a tool call is a reply too
            text = self._scrub.answer(chat.plain_form(mapping(choices[0].get("message"))))
        return Reply(
            text=text,
            usage=usage,
            seconds=attempts.seconds(self._metered),
            calls=completion.calls,
            estimated=estimated,
            model=self._scrub.line(completion.model, _MAX_MODEL_NAME),
            failure="" if text else self._scrub.line(completion.failure or Failure.EMPTY.value),
            errors=tuple(attempts.errors),
            decision=decision and replace(decision, reason=self._scrub.line(decision.reason)),
            uncounted=completion.uncounted,
            choices=choices,
            warnings=self._warnings(prompt, completion),
            billed_usd=completion.counts.usd if self._metered else None,
        )

    def _warnings(self, prompt: Prompt, completion: Completion) -> tuple[str, ...]:
        truncated = truncation_warning(prompt, completion.counts)
        warnings = (*completion.warnings, truncated) if truncated else completion.warnings
        if warnings and self._target.trusted and not self._warned:
            self._warned = True
            log.warning("%s: %s", self._target.model, " ".join(warnings))
        return warnings

    def _non_answer(self, prompt: Prompt, attempts: Attempts) -> Reply:
        free = self._metered or attempts.abandoned  # abandoned attempts are added later
        usage = Usage() if free else charge(prompt, Completion(), metered=False)[0]
        return Reply(
            text="",
            usage=usage,
            seconds=attempts.seconds(self._metered),
            calls=0,
            estimated=not self._metered,
            failure=attempts.errors[-1],
            errors=tuple(attempts.errors),
        )


def _flaw(target: Target) -> str:
    """Say why no request can even be written, or return nothing."""
    if not (target.key.isascii() and target.key.isprintable()):
        return "The key has a line break or another character that cannot be sent."
    try:
        split_url(target.url)
    except ValueError as error:
        return str(error)
    return ""


def _gave_up(attempts: Attempts) -> str:
    tries = len(attempts.errors)
    return attempts.errors[-1] + (f" (tried {tries} times)" if tries > 1 else "")
