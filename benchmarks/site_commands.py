"""Times whole commands on a seeded site, in CPU milliseconds of their processes."""

import json
import os
import subprocess
import sys
from itertools import cycle
from pathlib import Path

ROOT = Path(__file__).parent.parent
MASHQ = [sys.executable, str(ROOT / "manage.py")]
PASSAGES = ROOT / "matches" / "tasks" / "starter" / "news.jsonl"
ROWS = (1_000, 100_000)
AGENTS = 10  # in a file of answers
SUMMARY = (
    "According to report {}, Skarvholm Coastal Lines has ordered five electric ferries, for 190 "
    "million crowns, from the Brannovik shipyard. The yard will take on {} more workers and bring "
    "a closed slipway back into use. Delivery starts next October. The union is pleased, although "
    "pay for night shifts is not yet agreed."
)
COMMANDS = [
    "--help",
    "standings --board main",
    "standings --board main --format json",
    "compare --board main --agent agent-001 --against agent-002",
    "export_tasks main",
    "export_results --board main",
    "export_results --board main --format csv",
    "publish --board main published",
    "review --board main --draw 100",
    "export_labels --board main --blank",
    "play side.toml",
    "rotate_keys",
]
# These make boards and sets of their own, so the size of the site should not matter.
WITH_ROWS = [
    "import_tasks tasks-{0}.jsonl --name added-{0}",
    "import_results results-{0}.jsonl --board results-{0}",
    "import_answers answers-{0}.jsonl --board answers-{0} --detector lexical",
    "rescore --board answers-{0} --detector lexical --into again-{0}",
    "score answers-{0}.jsonl --detector lexical",
]


def write_summaries(folder):
    """For the mock endpoint: each starter passage, with its own first sentence as the summary."""
    rows = ({"text": text, "summaries": {"lead": text.split(". ")[0] + "."}} for text in _texts())
    return _write_lines(folder / "summaries.jsonl", rows)


def _texts():
    return [json.loads(line)["text"] for line in PASSAGES.read_text().splitlines()]


def task_rows(count):
    for n, text in zip(range(count), cycle(_texts())):
        yield {"id": n, "text": f"Report {n}. {text}"}


def answer_rows(count):
    """Summaries of one starter passage, numbered so that no two passages or answers are alike."""
    passage = next(text for text in _texts() if "Brannovik" in text)
    for n in range(count):
        task, agent = divmod(n, AGENTS)
        yield {
            "agent": f"a{agent}",
            "source": f"Report {task}. {passage}",
            "answer": SUMMARY.format(task, 80 + agent),
            "tokens": 90 + agent,
        }


def _result_rows(count):
    costs = {"calls": 1, "tokens": 100, "reviews": 0, "seconds": 1}
    for n in range(count):
        yield {"round": 1, "agent": f"a{n % AGENTS}", "task": n // AGENTS, "h": n % 7 / 7} | costs


def write_tournament(path, url, latencies, rules, concurrency=8):
    agents = (
        f'[[agents]]\nname = "mock {n}"\nurl = "{url}"\nmodel = "{latency}-{n}"\n'
        f"concurrency = {concurrency}\n"
        for n, latency in enumerate(latencies)
    )
    lines = (f"{name} = {json.dumps(value)}\n" for name, value in rules.items())
    path.write_text("".join([*lines, *agents]))


def time_commands(env, folder, url, counts):
    commands = list(COMMANDS)
    for count in counts:
        files = {"tasks": task_rows, "answers": answer_rows, "results": _result_rows}
        for name, rows in files.items():
            _write_lines(folder / f"{name}-{count}.jsonl", rows(count))
        commands += [command.format(count) for command in WITH_ROWS]
    rules = {"board": "side", "tasks": "main", "detector": "lexical", "rounds": 1}
    write_tournament(folder / "side.toml", url, [0, 0], rules)
    return {command: _milliseconds(command, env, folder) for command in commands}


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
