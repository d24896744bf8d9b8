"""The worker's CPU for a call that the operator's own code makes through the bridge.

    python -m benchmarks.bridge SUMMARIES.jsonl

The same calls are made by a strategy directly and by a function through the bridge, with the real
referee and client. Only the event loop's thread is timed, so the function's own client is left out.
"""

import asyncio
import http.client
import json
import sys
import time
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from benchmarks.endpoint import recorded, serving
from matches.cases import Brief, Verdict
from matches.referee.run import Referee
from matches.referee.steps import Called
from roster.calls import Prompt, Target
from roster.protocols.client import Caller
from roster.strategies.own_code import OwnCode
from roster.strategies.seat import Rules, Strategy

TASKS, CALLS, REPEATS = 250, 4, 5


class Direct(Strategy):
    async def answer(self, seat, desk):
        for _ in range(CALLS):
            draft = await desk.ask(Prompt(desk.task.prompt))
        await desk.hand_in(draft)


def bridged(task, model, stream):
    """Opens a connection for each task, as a client made for the task's key does."""
    connection = http.client.HTTPConnection(urlsplit(model.base_url).netloc)
    body = json.dumps({"messages": [{"role": "user", "content": task.prompt}], "stream": stream})
    for _ in range(CALLS):
        headers = {"Authorization": f"Bearer {model.api_key}"}
        connection.request("POST", "/v1/chat/completions", body, headers)
        connection.getresponse().read()
    connection.close()
    return "Done."


class Backend:
    """Calls the endpoint, and neither stores nor judges."""

    def __init__(self, caller):
        self._caller = caller
        self._slots = asyncio.Semaphore(8)

    async def call(self, place, member, prompt, *, optional, overlapped):
        async with self._slots:
            return Called(member, await self._caller.ask(prompt), None, overlapped)

    async def judge(self, position, case):
        return Verdict(1.0)

    async def save(self, place, step):
        pass

    def answered(self, position):
        pass


async def milliseconds_a_call(strategy, url, briefs):
    async with Caller(
        Target("openai", url, "0", "sk-benchmark", trusted=True), timeout=60
    ) as caller:
        referee = Referee(Backend(caller), briefs, Rules(1, 0, 0), [None], {})
        began = time.thread_time()
        results = await referee.play(strategy)
        spent = time.thread_time() - began
    assert sum(result.calls for result in results) == TASKS * CALLS
    return 1000 * spent / (TASKS * CALLS)


def main(summaries):
    rows = recorded(summaries)
    briefs = [Brief("summary", f"Report {n}. {rows[n % len(rows)][0]}") for n in range(TASKS)]
    ways = {
        "direct": Direct,
        "bridged": lambda: OwnCode.find("__main__:bridged", {"stream": False}, "", "0", 8, 1),
        "streamed": lambda: OwnCode.find("__main__:bridged", {"stream": True}, "", "0", 8, 1),
    }
    with serving(summaries) as url:
        for name, make in ways.items():
            times = [asyncio.run(milliseconds_a_call(make(), url, briefs)) for _ in range(REPEATS)]
            print(f"{name:<9} {median(times):.2f} ms of CPU a call")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
