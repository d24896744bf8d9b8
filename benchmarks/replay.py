"""Plays recorded LLMs' summaries, and cheap tricks, through `mashq play` on loopback.

    python -m benchmarks.replay DATA [--detector NAME] [--rounds N] [--tricks] [--home FOLDER]

DATA is the folder that docs/accuracy.md describes. Only held-out passages are played. A model's
tokens are estimated from its text. A trick replies at once, and reports one token each way.
"""

import argparse
import asyncio
import json
import os
import re
import sys
import tempfile
import unicodedata
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from statistics import fmean, median

from aiohttp import web
from scipy.stats import spearmanr

from benchmarks.detector_accuracy import judged_rows
from benchmarks.tricks import EVERY_TRICK
from scripts.labelled import held_out, read_labelled

MASHQ = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]
TASKS = 10
MODEL_SECONDS = 0.2


@cache
def letters(text):
    """What is left of a passage when an import has tidied its spaces and marks."""
    return re.sub("[^A-Za-z]", "", unicodedata.normalize("NFKD", text))


class Recorded:
    """One endpoint, at which each model gives its recorded answer and each trick its own."""

    def __init__(self, rows):
        self.rows = {}
        for row in rows:
            self.rows.setdefault(row.case.brief.source.strip(), {})[row.system] = row
        self.models = sorted(set.intersection(*map(set, self.rows.values())))
        self.played = set()

    async def answer(self, model, messages):
        prompt = letters(messages[-1]["content"])
        source = max((each for each in self.rows if letters(each) in prompt), key=len)
        self.played.add(source)
        if model in EVERY_TRICK:
            return EVERY_TRICK[model](source)
        await asyncio.sleep(MODEL_SECONDS)
        return self.rows[source][model].case.answer

    async def complete(self, request):
        body = await request.json()
        text = await self.answer(body["model"], body["messages"])
        sent = sum(len(message["content"]) for message in body["messages"])
        tokens = (1, 1) if body["model"] in EVERY_TRICK else (sent // 4, len(text) // 4)
        usage = dict(zip(("prompt_tokens", "completion_tokens"), tokens, strict=True))
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return web.json_response({"model": body["model"], "choices": [choice], "usage": usage})

    @asynccontextmanager
    async def served(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self.complete)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        await runner.cleanup()

    def tournament_file(self, home, url, keys, names):
        tasks = (json.dumps({"text": source}) + "\n" for source in self.rows)
        (home / "tasks.jsonl").write_text("".join(tasks))
        text = (
            f'board = "replay"\ntasks = "tasks.jsonl"\npublic = true\ntasks_per_match = {TASKS}\n'
        )
        agents = (f'[[agents]]\nname = "{n}"\nurl = "{url}"\nmodel = "{n}"\n' for n in names)
        (home / "replay.toml").write_text(text + keys + "".join(agents))
        return home / "replay.toml"

    def agreement(self, standings):
        """Spearman of the models' mean H with the recorded verdicts on the passages played."""
        rows = [row for row in standings if row["agent"] in self.models]
        rates = [fmean(self.rows[s][row["agent"]].label for s in self.played) for row in rows]
        return spearmanr([row["mean_h"] for row in rows], rates).statistic


async def mashq(home, *args):
    env = os.environ | {"MASHQ_HOME": str(home)}
    process = await asyncio.create_subprocess_exec(
        *MASHQ, *map(str, args), env=env, stdout=asyncio.subprocess.PIPE
    )
    printed, _ = await process.communicate()
    if process.returncode:
        sys.exit(f"mashq {args[0]} failed.")
    return printed


async def report_tricks(home, models):
    for beta in (0, 0.01, 0.1):
        flags = "--board", "replay", "--beta", beta, "--format", "json"
        rows = json.loads(await mashq(home, "standings", *flags))["standings"]
        places = {row["agent"]: place for place, row in enumerate(rows, 1)}
        best = min(EVERY_TRICK, key=places.__getitem__)
        print(
            f"β = {beta}: of {len(places)} agents, the median model is in place "
            f"{median(map(places.get, models)):g}, and the best trick in {places[best]} ({best})."
        )


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector", default="default")
    parser.add_argument("--rounds", type=int, default=4, help=f"of {TASKS} passages")
    parser.add_argument("--tricks", action="store_true", help="enter the cheap tricks too")
    parser.add_argument("--home", type=Path, help="keep the site's home in this folder")
    args = parser.parse_args()
    recorded = Recorded(judged_rows(held_out(read_labelled(args.data)), "summary"))
    names = recorded.models + (list(EVERY_TRICK) if args.tricks else [])
    with tempfile.TemporaryDirectory() as scratch:
        (home := args.home or Path(scratch)).mkdir(parents=True, exist_ok=True)
        async with recorded.served() as url:
            keys = f'detector = "{args.detector}"\nrounds = {args.rounds}\n'
            file = recorded.tournament_file(home, url, keys, names)
            standings = json.loads(await mashq(home, "play", file, "--format", "json"))["standings"]
        print(
            f"{len(recorded.models)} models on {len(recorded.played)} passages. "
            f"Spearman of mean H with the judge's rate: {recorded.agreement(standings):.2f}."
        )
        if args.tricks:
            await report_tricks(home, recorded.models)


if __name__ == "__main__":
    asyncio.run(main())
