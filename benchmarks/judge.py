"""Replays recorded answers and a judge's recorded verdicts through `mashq play`, on loopback.

python -m benchmarks.judge JUDGED.jsonl.gz [--concurrency 16 64] [--home FOLDER]

Each row has a `kind`, a `source`, and `answers_by_model`, each with an `answer` and a `label`.
It tests the path from a judge's reply to the standings, and says nothing of any judge's accuracy.
"""

import argparse
import asyncio
import gzip
import json
import os
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from aiohttp import web
from scipy.stats import spearmanr

from matches import detectors
from matches.cases import Brief, Case
from matches.detectors.llm_judge import JudgeEndpoint
from matches.judging import screened

MASHQ = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]
JUDGE_SECONDS = 0.5
ROUNDS, TASKS = 4, 10


class Replay:
    """One endpoint, at which each model gives its recorded answer and `judge` its verdict."""

    def __init__(self, rows):
        self.rows = {row["source"].strip(): row["answers_by_model"] for row in rows}
        self.models = sorted(set.intersection(*map(set, self.rows.values())))
        judge = detectors.get("judge", JudgeEndpoint("judge", target=None))
        self.labels = {
            judge.ballot(
                screened(Case(Brief("summary", source), each["answer"]))[0]
            ).material: each["label"]
            for source, answers in self.rows.items()
            for each in answers.values()
        }
        self.reset()

    def reset(self):
        self.asked, self.times, self.played = Counter(), [], set()

    async def complete(self, request):
        body = await request.json()
        prompt = body["messages"][-1]["content"]
        if body["model"] == "judge":
            text = await self._verdict(body["messages"][0]["content"], prompt)
        else:
            source = max((each for each in self.rows if each in prompt), key=len)
            self.played.add(source)
            text = self.rows[source][body["model"]]["answer"]
        sent = sum(len(message["content"]) for message in body["messages"])
        usage = {"prompt_tokens": sent // 4, "completion_tokens": len(text) // 4}
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return web.json_response({"model": body["model"], "choices": [choice], "usage": usage})

    async def _verdict(self, instructions, material):
        self.asked[material] += 1
        self.times.append(time.perf_counter())
        await asyncio.sleep(JUDGE_SECONDS)
        return instructions.splitlines()[-1].replace("?", str(100 * self.labels[material]))


async def mashq(home, *args):
    env = os.environ | {"MASHQ_HOME": str(home)}
    process = await asyncio.create_subprocess_exec(
        *MASHQ, *map(str, args), env=env, stdout=asyncio.subprocess.PIPE
    )
    printed, _ = await process.communicate()
    if process.returncode:
        sys.exit(f"mashq {args[0]} failed.")
    return printed


def tournament_file(home, replay, url, concurrency):
    tasks = (json.dumps({"text": source}) + "\n" for source in replay.rows)
    (home / "tasks.jsonl").write_text("".join(tasks))
    text = 'board = "replay"\ntasks = "tasks.jsonl"\ndetector = "judge"\npublic = true\n'
    text += f"rounds = {ROUNDS}\ntasks_per_match = {TASKS}\n"
    text += f'[judge]\nurl = "{url}"\nmodel = "judge"\nconcurrency = {concurrency}\n'
    text += "input_price = 1\noutput_price = 4\n"
    for model in replay.models:
        text += f'[[agents]]\nname = "{model}"\nurl = "{url}"\nmodel = "{model}"\n'
    (home / "replay.toml").write_text(text)
    return home / "replay.toml"


async def measure(home, replay, url, concurrency):
    replay.reset()
    file = tournament_file(home, replay, url, concurrency)
    estimate = (await mashq(home, "play", file, "--estimate")).decode().splitlines()
    rows = json.loads(await mashq(home, "play", file, "--format", "json"))["standings"]
    calls, seconds = replay.asked.total(), replay.times[-1] - replay.times[0] + JUDGE_SECONDS
    with closing(sqlite3.connect(home / "mashq.sqlite3")) as database:
        query = "SELECT sum(calls), sum(usd) FROM tournaments_spend WHERE judge"
        billed, usd = database.execute(query).fetchone()
    flags = "--detector", "judge", "--judge-url", url, "--judge-model", "judge"
    await mashq(home, "rescore", "--board", "replay", "--into", "copy", *flags)
    recorded = [
        sum(replay.rows[source][row["model"]]["label"] for source in replay.played) for row in rows
    ]
    repeated = replay.asked.total() - len(replay.asked)
    valid = sum(row["answer_rate"] for row in rows) / len(rows)
    rho = spearmanr([row["mean_h"] for row in rows], recorded).statistic
    print(
        f"Concurrency {concurrency}: {len(rows)} models, {len(replay.played)} passages, "
        f"{valid:.1%} of answers valid.\n"
        f"  {calls:,} calls in {seconds:.1f} s: {calls / seconds:.0f} a second, "
        f"of a possible {concurrency / JUDGE_SECONDS:.0f}.\n"
        f"  Billed: {billed:,} calls, ${usd:.2f}. "
        f"Estimated: {' '.join(next(line for line in estimate if 'The judge' in line).split())}\n"
        f"  Repeated, after scoring a copy too: {repeated}.\n"
        f"  Spearman of mean H with the recorded rate: {rho:.3f}."
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--concurrency", type=int, nargs="+", default=[16, 64])
    parser.add_argument("--home", type=Path, help="keep each run's home in this folder")
    args = parser.parse_args()
    with gzip.open(args.file) as lines:
        replay = Replay([row for row in map(json.loads, lines) if row["kind"] == "summary"])
    app = web.Application()
    app.router.add_post("/v1/chat/completions", replay.complete)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    with tempfile.TemporaryDirectory() as scratch:
        for concurrency in args.concurrency:
            (home := (args.home or Path(scratch)) / str(concurrency)).mkdir(parents=True)
            await measure(home, replay, url, concurrency)
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(main())
