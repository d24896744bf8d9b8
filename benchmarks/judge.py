"""Replays recorded answers and a judge's recorded verdicts through `mashq play`, on loopback.

python -m benchmarks.judge DATA [--concurrency 16 64] [--rounds 4] [--home FOLDER]

DATA is the folder that docs/accuracy.md describes.
It tests the path from a judge's reply to the standings, and says nothing of any judge's accuracy.
"""

import argparse
import asyncio
import json
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.detector_accuracy import judged_rows
from benchmarks.replay import TASKS, Recorded, letters, mashq
from matches import detectors
from matches.detectors.llm_judge import JudgeEndpoint
from matches.judging import screened
from scripts.labelled import read_labelled

JUDGE_SECONDS = 0.5


def _key(material):
    """An import tidies a passage's spaces, so the judge does not see it as it was recorded."""
    sent = json.loads(material)
    return letters(sent["passage"]), " ".join(sent["answer"].values())


class Replay(Recorded):
    """The endpoint also has a model `judge`, which gives the recorded verdicts."""

    def __init__(self, rows):
        super().__init__(rows)
        judge = detectors.get("judge", JudgeEndpoint("judge", target=None))
        ballots = (judge.ballot(screened(row.case)[0]) for row in rows)
        self.labels = {_key(b.material): row.label for b, row in zip(ballots, rows, strict=True)}
        self.reset()

    def reset(self):
        self.asked, self.times, self.played = Counter(), [], set()

    async def answer(self, model, messages):
        if model != "judge":
            return await super().answer(model, messages)
        instructions, material = messages[0]["content"], messages[-1]["content"]
        self.asked[material] += 1
        self.times.append(time.perf_counter())
        await asyncio.sleep(JUDGE_SECONDS)
        return instructions.splitlines()[-1].replace("?", str(100 * self.labels[_key(material)]))


async def measure(home, replay, url, concurrency, rounds):
    replay.reset()
    keys = f'detector = "judge"\nrounds = {rounds}\n[judge]\nurl = "{url}"\nmodel = "judge"\n'
    keys += f"concurrency = {concurrency}\ninput_price = 1\noutput_price = 4\n"
    file = replay.tournament_file(home, url, keys, replay.models)
    estimate = (await mashq(home, "play", file, "--estimate")).decode().splitlines()
    rows = json.loads(await mashq(home, "play", file, "--format", "json"))["standings"]
    calls, seconds = replay.asked.total(), replay.times[-1] - replay.times[0] + JUDGE_SECONDS
    with closing(sqlite3.connect(home / "mashq.sqlite3")) as database:
        query = "SELECT sum(calls), sum(usd) FROM tournaments_spend WHERE judge"
        billed, usd = database.execute(query).fetchone()
    flags = "--detector", "judge", "--judge-url", url, "--judge-model", "judge"
    await mashq(home, "rescore", "--board", "replay", "--into", "copy", *flags)
    repeated = replay.asked.total() - len(replay.asked)
    valid = sum(row["answer_rate"] for row in rows) / len(rows)
    print(
        f"Concurrency {concurrency}: {len(rows)} models, {len(replay.played)} passages, "
        f"{valid:.1%} of answers valid.\n"
        f"  {calls:,} calls in {seconds:.1f} s: {calls / seconds:.0f} a second, "
        f"of a possible {concurrency / JUDGE_SECONDS:.0f}.\n"
        f"  Billed: {billed:,} calls, ${usd:.2f}. "
        f"Estimated: {' '.join(next(line for line in estimate if 'The judge' in line).split())}\n"
        f"  Repeated, after scoring a copy too: {repeated}.\n"
        f"  Spearman of mean H with the recorded rate: {replay.agreement(rows):.3f}."
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--concurrency", type=int, nargs="+", default=[16, 64])
    parser.add_argument("--rounds", type=int, default=4, help=f"of {TASKS} passages")
    parser.add_argument("--home", type=Path, help="keep each run's home in this folder")
    args = parser.parse_args()
    replay = Replay(judged_rows(read_labelled(args.data), "summary"))
    async with replay.served() as url:
        with tempfile.TemporaryDirectory() as scratch:
            for concurrency in args.concurrency:
                (home := (args.home or Path(scratch)) / str(concurrency)).mkdir(parents=True)
                await measure(home, replay, url, concurrency, args.rounds)


if __name__ == "__main__":
    asyncio.run(main())
