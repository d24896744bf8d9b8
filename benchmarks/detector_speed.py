"""The speed and memory of `default`, beside a baseline of HHEM's shape in the same run.

    python -m benchmarks.detector_accuracy DATA --peer PYTHON

PYTHON is the interpreter of another environment, with torch and transformers installed. The
baseline runs flan-t5-base's encoder once over each whole passage and answer, in fp32, on as many
threads as ours. Each answer is on another passage, so nothing is shared between answers.
"""

import json
import random
import resource
import subprocess
import time
from pathlib import Path

from matches import detectors
from matches.detectors import hhem
from matches.judging import judge
from roster.local import cpu
from scripts.labelled import Row

ANSWERS = 25


def peer_seconds(python: str, rows: list[Row]) -> float:
    job = {
        "repo": hhem.BASE_REPO,
        "revision": hhem.BASE_REVISION,
        "threads": cpu.threads(),
        "texts": [hhem.PROMPT.format(row.case.brief.source, row.case.answer) for row in rows],
    }
    command = [python, str(Path(__file__).with_name("detector_peer.py"))]
    return float(subprocess.check_output(command, input=json.dumps(job).encode()))


def report(sets: dict[str, list[Row]], python: str) -> None:
    detector = detectors.get("default")
    detector.prepare()
    for name, rows in sets.items():
        shuffled = random.Random(0).sample(rows, len(rows))
        drawn = list({row.document: row for row in shuffled}.values())[:ANSWERS]
        started = time.perf_counter()
        judge(detector, [row.case for row in drawn])
        ours, theirs = time.perf_counter() - started, peer_seconds(python, drawn)
        print(
            f"{name}: {len(drawn) / ours:.2f} answers a second on {cpu.threads()} thread(s), "
            f"{theirs / ours:.1f}× the baseline's {len(drawn) / theirs:.2f}"
        )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
