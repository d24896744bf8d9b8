"""Times whole `mashq play` commands against a mock endpoint, beside Inspect AI and lm-eval.

python -m benchmarks.runner SUMMARIES.jsonl [peers] [latency] [scale] --inspect PATH --lm-eval PATH
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks import endpoint, runner_peers

MASHQ = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]
SITE_PORT = 8377


@dataclass
class Timing:
    seconds: float
    cpu: float
    megabytes: float
    output: str
    tally: dict[str, float]

    def __str__(self) -> str:
        calls = self.tally["calls"]
        return (
            f"{calls:,} calls in {self.seconds:.1f} s: {calls / self.seconds:,.0f} a second, "
            f"{1000 * self.cpu / calls:.2f} ms of CPU each, {self.megabytes:.0f} MB"
        )


class Bench:
    def __init__(self, summaries: Path, url: str, root: Path) -> None:
        self.summaries, self.url, self.root = summaries, url, root

    def folder(self, tasks: int) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.root))
        endpoint.write_tasks(self.summaries, folder / "tasks.jsonl", tasks)
        return folder

    def time(self, command: list[str], folder: Path) -> Timing:
        began = time.perf_counter()
        with (folder / "stdout").open("w") as out, (folder / "stderr").open("w") as err:
            child = subprocess.Popen(command, cwd=folder, env=_env(folder), stdout=out, stderr=err)
            _, status, used = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        if status:
            sys.exit((folder / "stderr").read_text()[-2000:])
        output, tally = (folder / "stdout").read_text(), endpoint.take_tally(self.url)
        return Timing(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, output, tally)

    def tournament(
        self, agents: int, rounds: int, tasks: int, latency: int, each: int, detector="lexical"
    ) -> Path:
        """A folder with a tournament file, and a home that is already migrated."""
        folder = self.folder(rounds * tasks + 3)
        text = f'board = "b"\ntasks = "tasks.jsonl"\nrounds = {rounds}\n'
        text += f'tasks_per_match = {tasks}\ndetector = "{detector}"\n'
        for n in range(agents):
            text += f'[[agents]]\nname = "agent {n}"\nurl = "{self.url}"\n'
            text += f'model = "{latency}-{n}"\nconcurrency = {each}\n'
        (folder / "t.toml").write_text(text)
        subprocess.run(
            [*MASHQ, "showmigrations"], env=_env(folder), capture_output=True, check=True
        )
        return folder

    def play(self, folder: Path) -> Timing:
        return self.time([*MASHQ, "play", "t.toml", "--format", "json"], folder)

    def peer(
        self, make: Callable[..., list[str]], program: str, answers: int, latency: int
    ) -> Timing:
        folder = self.folder(answers)
        return self.time(make(program, folder, self.url, f"{latency}-peer", 128), folder)


def _env(folder: Path) -> dict[str, str]:
    return os.environ | {"MASHQ_HOME": str(folder / "home"), "HF_DATASETS_OFFLINE": "1"}


def peers(bench: Bench, options: argparse.Namespace) -> None:
    """At zero latency and 128 calls in flight. Eight agents answer each task; a peer has one."""
    for answers in (200, 5000):  # the first also warms every program's caches
        ours = bench.play(bench.tournament(8, answers // 200, 25, 0, 16))
        print(f"mashq, 8 agents: {ours}")
        print(f"mashq, 2 agents: {bench.play(bench.tournament(2, answers // 50, 25, 0, 64))}")
        for name, make, program in (
            ("lm-eval", runner_peers.lm_eval, options.lm_eval),
            ("Inspect AI", runner_peers.inspect_ai, options.inspect),
        ):
            if program:
                theirs = bench.peer(make, program, answers, 0)
                print(
                    f"{name}: {theirs}; 8 agents are {theirs.seconds / ours.seconds:.1f}× as fast"
                )


def latency(bench: Bench, options: argparse.Namespace) -> None:
    for detector, rounds, tasks in (("lexical", 80, 25), ("default", 6, 4)):
        each = 32 if detector == "lexical" else 2
        found = bench.play(bench.tournament(4, rounds, tasks, 200, each, detector))
        charged = statistics.mean(row["seconds"] for row in json.loads(found.output)["standings"])
        tally = found.tally
        share = tally["calls"] / tally["seconds"] / (4 * each / 0.2)
        print(
            f"{detector}, {4 * each} in flight at 200 ms: {found}; {share:.0%} of the limit; "
            f"charged {1000 * charged:.1f} ms for a true {1000 * tally['latency']:.1f} ms"
        )


def scale(bench: Bench, options: argparse.Namespace) -> None:
    for agents, rounds in ((100, 2), (100, 20)):
        folder = bench.tournament(agents, rounds, 20, 0, 8)
        serve = [sys.executable, "-m", "mashq.server.process", "127.0.0.1", str(SITE_PORT), "{}"]
        with (
            subprocess.Popen(serve, env=_env(folder), stdin=subprocess.PIPE),
            ThreadPoolExecutor() as pool,
        ):
            playing, waits = pool.submit(bench.play, folder), []
            while not playing.done():
                time.sleep(1)
                waits += _page_seconds(f"http://127.0.0.1:{SITE_PORT}/boards/b/")
        matches = rounds * agents * (agents - 1) // 2
        pages = f"median {statistics.median(waits):.2f} s, slowest {max(waits):.2f} s"
        print(f"{matches:,} matches: {playing.result()}; leaderboard meanwhile: {pages}")


def _page_seconds(url: str) -> list[float]:
    began = time.perf_counter()
    try:
        urllib.request.urlopen(url, timeout=60).read()
    except OSError as error:
        print(f"  {error}")  # expected only before the board is made
        return []
    return [time.perf_counter() - began]


def main() -> None:
    parts = {part.__name__: part for part in (peers, latency, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("summaries", type=Path, help="JSON Lines with text and summaries")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--inspect", help="Inspect AI's command, from another environment")
    parser.add_argument("--lm-eval", help="lm-eval's command, from another environment")
    options = parser.parse_args()
    with endpoint.serving(options.summaries) as url, tempfile.TemporaryDirectory() as root:
        for name in options.parts or parts:
            parts[name](Bench(options.summaries, url, Path(root)), options)


if __name__ == "__main__":
    main()
