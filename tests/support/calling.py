import asyncio
from dataclasses import replace

from roster.calls import Prompt, Target
from roster.protocols.client import Caller
from roster.protocols.retries import BRIEF
from tests.support.mock_endpoint import MockEndpoint

KEY = "sk-test/0123456789"
STRANGER = {"trusted": False, "allowed_hosts": frozenset({"127.0.0.1"})}


def caller_for(mock, *, timeout=10, policy=BRIEF, **changes):
    target = Target("openai", mock.url, "m", KEY, trusted=True)
    return Caller(replace(target, **changes), timeout=timeout, policy=policy)


def ask_all(caller, *prompts):
    """Ask side by side. A call that raises gives its exception."""

    async def run():
        async with caller:
            asks = [caller.ask(Prompt(p) if isinstance(p, str) else p) for p in prompts]
            return await asyncio.gather(*asks, return_exceptions=True)

    return asyncio.run(run())


def ask_in_turn(caller, *prompts):
    async def run():
        async with caller:
            return [await caller.ask(Prompt(p) if isinstance(p, str) else p) for p in prompts]

    return asyncio.run(run())


def ask(respond, prompt="task", **options):
    with MockEndpoint(respond) as mock:
        [outcome] = ask_all(caller_for(mock, **options), prompt)
    return outcome, mock
