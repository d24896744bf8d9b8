"""Time, peak memory and time in the write lock of the commands that import files.

python -m benchmarks.imports [--sizes 1000 100000] [--formats jsonl csv json xlsx parquet]

Each import is a process of its own, on a new SQLite home.
"""

import argparse
import csv
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import product
from pathlib import Path

MANAGE = Path(__file__).parent.parent / "manage.py"
STARTER = MANAGE.parent / "matches/tasks/starter/news.jsonl"
AGENTS, TASKS = 50, 20
PROBE_SECONDS = 0.02


def passages(count):
    texts = [json.loads(line)["text"] for line in STARTER.read_text("utf-8").splitlines()]
    return ({"id": f"p{n}", "text": f"Report {n}. {texts[n % len(texts)]}"} for n in range(count))


def results(count):
    rng = random.Random(0)
    for n in range(count):
        round_, place = divmod(n, AGENTS * TASKS)
        agent, task = divmod(place, TASKS)
        names = {"round": round_, "agent": f"agent-{agent}", "task": f"{round_}-{task}"}
        costs = {"calls": 1, "tokens": rng.randrange(300, 900), "reviews": 0}
        yield names | costs | {"h": round(rng.random(), 4), "seconds": round(rng.random(), 4)}


def answers(count):
    """Ten agents give short answers to the starter set's questions, on numbered copies."""
    tasks = [json.loads(line) for line in STARTER.read_text("utf-8").splitlines()]
    for n in range(count):
        number, agent = divmod(n, 10)
        task, wrong = (tasks[(number + shift) % len(tasks)] for shift in (0, agent))
        asked = {"source": f"Report {number}. {task['text']}", "question": task["question"]}
        said = {"answers": task["answers"], "answer": (wrong if n % 2 else task)["answers"][0]}
        yield {"agent": f"agent-{agent}", **asked, **said}


def write(path, rows):
    first = next(rows)
    if path.suffix == ".xlsx":
        from openpyxl import Workbook

        book = Workbook(write_only=True)
        sheet = book.create_sheet()
        for cells in (first, first.values(), *(row.values() for row in rows)):
            sheet.append(list(cells))
        book.save(path)
    elif path.suffix == ".parquet":
        from pyarrow import Table, parquet

        parquet.write_table(Table.from_pylist([first, *rows]), path)
    else:
        write_text(path, [first, *rows])


def write_text(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        elif path.suffix == ".json":
            json.dump(rows, file)
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)


def locked(database):
    try:
        database.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:
        return True
    database.execute("ROLLBACK")
    return False


def measure(home, *arguments):
    """Wall, CPU and locked seconds, and peak megabytes."""
    env = {k: v for k, v in os.environ.items() if k != "DATABASE_URL"} | {"MASHQ_HOME": str(home)}
    # Any command prepares the home, which is no part of an import.
    subprocess.run([sys.executable, MANAGE, "export_tasks", "-"], env=env, capture_output=True)
    start, held = time.perf_counter(), 0.0
    process = subprocess.Popen(
        [sys.executable, MANAGE, *arguments],
        env=env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    with closing(sqlite3.connect(home / "mashq.sqlite3", timeout=0)) as database:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            before, busy = time.perf_counter(), locked(database)
            time.sleep(PROBE_SECONDS)
            held += busy * (time.perf_counter() - before)
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit("The import failed.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, held, usage.ru_maxrss / 1e3


def make(path, rows_of, size):
    write(path, rows_of(size))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--formats", nargs="+", default=["jsonl", "csv", "json", "xlsx", "parquet"])
    parser.add_argument("--only", metavar="COMMAND")
    options = parser.parse_args()
    cases = [("import_tasks", "--name", passages, suffix) for suffix in options.formats]
    cases.append(("import_results", "--board", results, "csv"))
    cases.append(("import_answers", "--detector=lexical --board", answers, "jsonl"))
    cases = [case for case in cases if options.only in (None, case[0])]
    print("| Command | Format | Rows | File, MB | Wall, s | CPU, s | Locked, s | Peak, MB |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for (command, flag, rows_of, suffix), size in product(cases, options.sizes):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"rows.{suffix}")
            # Written elsewhere, because a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(make, path, rows_of, size).result()
            wall, cpu, held, peak = measure(
                Path(folder, "home"), command, path, *flag.split(), "bench"
            )
            print(
                f"| `{command}` | {suffix} | {size:,} | {path.stat().st_size / 1e6:.1f} "
                f"| {wall:.1f} | {cpu:.1f} | {held:.1f} | {peak:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
