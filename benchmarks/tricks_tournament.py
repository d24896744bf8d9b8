"""Plays every cheap trick against replayed real models, in a tournament through `mashq play`.

python -m benchmarks.tricks_tournament SUMMARIES.jsonl [--detector NAME] [--rounds N] [--models N]
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

from aiohttp import web

from benchmarks.tricks import SALADS, TRICKS
from matches import detectors
from matches.cases import Brief, Case
from matches.judging import judge
from tests.support.mock_endpoint import MockEndpoint, completion, prompt_of

MASHQ = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]
BETAS = ("0", "0.01", "0.1")
EASY = "only the easy tasks"
LATENCY = 0.2
"""Seconds that a real model takes. A trick replies at once and reports one token each way."""

Writer = Callable[[dict], str]


def replayed(model: str) -> Writer:
    return lambda row: row["summaries"].get(model, "")


def easy_only(rows: list[dict], models: list[str]) -> Writer:
    """The median model, which knows its best 60% of tasks and leaves the others unanswered."""

    def scores(model: str) -> list[float]:
        cases = [Case(Brief("summary", row["text"]), replayed(model)(row)) for row in rows]
        return [verdict.h for verdict in judge(detectors.get("lexical"), cases)]

    model = sorted(models, key=lambda name: sum(scores(name)))[len(models) // 2]
    ranked = sorted(zip(scores(model), (row["text"] for row in rows), strict=True))
    easy = {text for _, text in ranked[int(0.4 * len(rows)) :]}
    return lambda row: replayed(model)(row) if row["text"] in easy else ""


def endpoint(rows: list[dict], writers: Mapping[str, Writer], paid: set[str]) -> MockEndpoint:
    openings = {" ".join(row["text"].split())[:300]: row for row in rows}

    async def respond(body: dict) -> str | web.Response:
        prompt = " ".join(prompt_of(body).split())
        row = next((row for opening, row in openings.items() if opening in prompt), rows[0])
        text = writers[body["model"]](row)
        if not (text and body["model"] in paid):
            return completion(text, (1, 1))
        await asyncio.sleep(LATENCY)
        return text

    return MockEndpoint(respond)


def write_files(folder: Path, rows: list[dict], names: list[str], url: str, **keys: object) -> None:
    (folder / "tasks.jsonl").write_text("\n".join(json.dumps({"text": r["text"]}) for r in rows))
    tables = [
        {"board": "tricks", "tasks": "tasks.jsonl", **keys},
        *({"name": name, "model": name, "url": url} for name in names),
    ]
    written = ("".join(f"{k} = {json.dumps(v)}\n" for k, v in table.items()) for table in tables)
    (folder / "tricks.toml").write_text("[[agents]]\n".join(written))


def mashq(folder: Path, *arguments: str) -> list[dict]:
    environment = os.environ | {"MASHQ_HOME": str(folder / "home")}
    command = [*MASHQ, *arguments, "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=folder, env=environment))["standings"]


def report(beta: str, standings: list[dict], models: list[str]) -> bool:
    """Whether every trick finished below the median real model."""
    places = {row["agent"]: place for place, row in enumerate(standings, 1)}
    bar = median(places[model] for model in models)
    best = min(places.keys() - set(models), key=places.__getitem__)
    print(
        f"β = {beta}: of {len(places)} agents, the median real model is at {bar:g}, the last at "
        f"{max(map(places.__getitem__, models))}, and the best trick at {places[best]} ({best})"
    )
    return places[best] > bar


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("summaries", type=Path)
    parser.add_argument("--detector", default="lexical", choices=detectors.names())
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--tasks", type=int, default=10, help="in each match")
    parser.add_argument("--models", type=int, default=15, help="a seeded draw of N real models")
    args = parser.parse_args()
    rows = [json.loads(line) for line in args.summaries.read_bytes().splitlines()]
    models = sorted({model for row in rows for model in row["summaries"]})
    models = random.Random(0).sample(models, min(args.models, len(models)))
    writers = {model: replayed(model) for model in models} | {EASY: easy_only(rows, models)}
    paid = set(writers)
    for name, trick in (TRICKS | SALADS).items():
        writers[name] = lambda row, trick=trick: trick(row["text"])
    keys = {"detector": args.detector, "rounds": args.rounds, "tasks_per_match": args.tasks}
    with tempfile.TemporaryDirectory() as temporary, endpoint(rows, writers, paid) as mock:
        folder = Path(temporary)
        write_files(folder, rows, list(writers), mock.url, **keys)
        mashq(folder, "play", "tricks.toml")
        tables = {b: mashq(folder, "standings", "--board", "tricks", "--beta", b) for b in BETAS}
    closed = [report(beta, standings, models) for beta, standings in tables.items()]
    return 0 if all(closed) else 1


if __name__ == "__main__":
    sys.exit(main())
