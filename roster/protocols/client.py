"""The client that every call to an endpoint goes through."""

from collections.abc import Callable
from dataclasses import replace
from typing import Self

from roster.calls import Bill, Prompt, Reply, Target
from roster.local.hub import Progress
from roster.protocols import a2a, anthropic, mashq, openai, retries
from roster.protocols.local import LocalClient
from roster.protocols.remote import Exchange, RemoteClient
from roster.protocols.retries import RetryPolicy

_EXCHANGES: dict[str, Callable[[], Exchange]] = {
    "openai": lambda: openai.OpenAi().exchange,
    "anthropic": lambda: anthropic.Anthropic().exchange,
    "a2a": lambda: a2a.Conversation().exchange,
    "mashq": lambda: mashq.exchange,
}


class Caller:
    """Calls one endpoint from one event loop. It sets no limit on the calls in flight.

    `timeout` is the deadline in seconds on each attempt, from connecting to the last byte.
    """

    def __init__(
        self, target: Target, *, timeout: float, policy: RetryPolicy | None = None
    ) -> None:
        self._takes_tools = target.protocol in ("openai", "anthropic")
        self._endpoint: LocalClient | RemoteClient
        if target.protocol == "local":
            self._endpoint = LocalClient(target, timeout)
        elif exchange := _EXCHANGES.get(target.protocol):
            self._endpoint = RemoteClient(target, exchange(), timeout, policy or retries.DEFAULT)
        else:
            raise ValueError(f"There is no protocol named {target.protocol!r}.")

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._endpoint.close()

    @property
    def quirks(self) -> frozenset[str]:
        """The target's quirks and those learnt since, to be stored for the next Caller."""
        return frozenset(self._endpoint.quirks)

    def prepare(self, progress: Progress | None = None) -> None:
        """Download and load a local model now rather than on the first call, or raise Stalled."""
        self._endpoint.prepare(progress)

    async def ask(self, prompt: Prompt, bill: Bill = lambda _: None) -> Reply:
        """Return an answer or a non-answer, with its cost. Raise Stalled if neither is fair."""
        if prompt.chat is None:
            return await self._endpoint.ask(prompt, bill)
        if prompt.chat.get("tools") and not self._takes_tools:
            return Reply.without_call(failure="This endpoint takes no tools.")
        return replace(await self._endpoint.ask(prompt, bill), request=prompt.digest)
