"""Times whole commands on a seeded site, in CPU milliseconds of their own process."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
MASHQ = [sys.executable, str(ROOT / "manage.py")]
PASSAGES = ROOT / "matches" / "tasks" / "starter" / "news.jsonl"
COMMANDS = [
    "--help",
    "standings --board main",
    "standings --board main --format json",
    "export_tasks main",
    "export_results --board main",
    "import_tasks summaries.jsonl --name added",
    "import_results results.jsonl --board imported",
    "play side.toml",
    "rotate_keys",
]


def write_summaries(folder):
    """For the mock endpoint: each starter passage, with its own first sentence as the summary."""
    texts = [json.loads(line)["text"] for line in PASSAGES.read_text().splitlines()]
    rows = ({"text": text, "summaries": {"lead": text.split(". ")[0] + "."}} for text in texts)
    return _write_lines(folder / "summaries.jsonl", rows)


def write_tournament(path, url, latencies, rules, concurrency=8):
    agents = (
        f'[[agents]]\nname = "mock {n}"\nurl = "{url}"\nmodel = "{latency}-{n}"\n'
        f"concurrency = {concurrency}\n"
        for n, latency in enumerate(latencies)
    )
    lines = (f"{name} = {json.dumps(value)}\n" for name, value in rules.items())
    path.write_text("".join([*lines, *agents]))


def time_commands(env, folder, url):
    costs = {"calls": 1, "tokens": 100, "reviews": 0, "seconds": 1}
    answers = [{"agent": agent, "task": task} for agent in "ab" for task in range(20)]
    _write_lines(folder / "results.jsonl", ({"round": 1, "h": 0.5} | a | costs for a in answers))
    rules = {"board": "side", "tasks": "main", "detector": "lexical", "rounds": 1}
    write_tournament(folder / "side.toml", url, [0, 0], rules)
    return {command: _milliseconds(command, env, folder) for command in COMMANDS}


def _write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def _milliseconds(command, env, folder):
    with (folder / "stderr").open("w") as errors:
        streams = {"stdout": subprocess.DEVNULL, "stderr": errors}
        child = subprocess.Popen([*MASHQ, *command.split()], cwd=folder, env=env, **streams)
        _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command}: {(folder / 'stderr').read_text()[-2000:]}")
    return 1000 * (used.ru_utime + used.ru_stime)
