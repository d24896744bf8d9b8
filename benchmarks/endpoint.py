"""A mock OpenAI endpoint that replays recorded answers, in a process of its own.

It reads JSON Lines of `text` and `summaries`, or of `passage`, `question` and `answers`.
The model's name is its latency in milliseconds, then anything: `200` or `200-agent7`.
"""

import asyncio
import json
import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web


def recorded(path: Path) -> list[tuple[str, list[str]]]:
    """Return each passage with the replies to choose from. One in four to a question is wrong."""
    rows = _rows(path)
    if "question" not in rows[0]:
        return [(row["text"], list(row["summaries"].values())) for row in rows]
    return [
        (row["passage"], [row["answers"][0]] * 3 + [rows[n - 1]["answers"][0]])
        for n, row in enumerate(rows)
    ]


def write_tasks(source: Path, path: Path, count: int) -> None:
    """Write distinct tasks: the recorded ones in turn, each under a number of its own."""
    rows = _rows(source)
    with path.open("w") as file:
        for n in range(count):
            row = rows[n % len(rows)]
            task = {"id": n, "text": f"Report {n}. {row.get('text') or row['passage']}"}
            task |= {key: row[key] for key in ("question", "answers") if key in row}
            print(json.dumps(task), file=file)


def _rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@contextmanager
def serving(summaries: Path) -> Iterator[str]:
    command = [sys.executable, __file__, str(summaries)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield f"http://127.0.0.1:{server.stdout.readline().strip()}/v1"
        finally:
            server.terminate()


def take_tally(url: str) -> dict[str, float]:
    """Since it was last taken: calls, seconds from first request to last reply, mean latency."""
    with urllib.request.urlopen(f"{url}/tally") as response:
        return json.load(response)


async def _serve(summaries: Path) -> None:
    rows, spans = recorded(summaries), []

    async def complete(request: web.Request) -> web.Response:
        began, body = time.perf_counter(), json.loads(await request.read())
        prompt, model = body["messages"][-1]["content"], body["model"]
        number = int(re.search(r"Report (\d+)\.", prompt)[1])
        written = rows[number % len(rows)][1]
        text = written[(number + sum(model.encode())) % len(written)]
        if latency := int(model.partition("-")[0]):
            await asyncio.sleep(latency / 1000)
        used = {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(text) // 4}
        message = {"role": "assistant", "content": text}
        reply = {"id": "mock", "object": "chat.completion", "created": 0, "model": model}
        reply["choices"] = [{"index": 0, "message": message, "finish_reason": "stop"}]
        reply["usage"] = used | {"total_tokens": sum(used.values())}
        spans.append((began, time.perf_counter()))
        return web.json_response(reply)

    async def tally(request: web.Request) -> web.Response:
        starts, ends = zip(*spans, strict=True)
        found = {"calls": len(spans), "seconds": max(ends) - min(starts)}
        spans.clear()
        return web.json_response(found | {"latency": (sum(ends) - sum(starts)) / len(ends)})

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/v1/tally", tally)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_serve(Path(sys.argv[1])))
