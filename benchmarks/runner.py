"""Times whole `mashq play` commands against a mock endpoint, beside Inspect AI and lm-eval.

python -m benchmarks.runner FILE.jsonl [peers] [latency] [scale] --inspect PATH --lm-eval PATH

The file holds summaries or questions: see `benchmarks.endpoint`.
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
from functools import partial
from pathlib import Path

from benchmarks import endpoint, runner_peers

MASHQ = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]
SITE_PORT = 8377
IN_FLIGHT = 128
SHORT_RUN = 2000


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


@dataclass(frozen=True)
class Load:
    """A tournament of mock agents, each on an endpoint of its own."""

    agents: int
    in_flight: int
    """The limit of each agent's endpoint."""
    latency: int
    """In milliseconds."""
    detector: str
    answers: int
    tasks_per_match: int = 20

    @property
    def rounds(self) -> int:
        return max(1, self.answers // (self.agents * self.tasks_per_match))

    def write(self, source: Path, url: str, folder: Path) -> Path:
        endpoint.write_tasks(source, folder / "tasks.jsonl", self.rounds * self.tasks_per_match + 3)
        with source.open() as rows:
            kind = "qa" if "question" in json.loads(rows.readline()) else "summary"
        text = f'board = "b"\ntasks = "tasks.jsonl"\nrounds = {self.rounds}\n'
        text += f'tasks_per_match = {self.tasks_per_match}\ndetector = "{self.detector}"\n'
        text += f'kind = "{kind}"\n'
        for n in range(self.agents):
            text += f'[[agents]]\nname = "agent {n}"\nurl = "{url}"\n'
            text += f'model = "{self.latency}-{n}"\nconcurrency = {self.in_flight}\n'
        (folder / "t.toml").write_text(text)
        return folder / "t.toml"


class Bench:
    def __init__(self, source: Path, url: str, root: Path) -> None:
        self.source, self.url, self.root = source, url, root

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

    def tournament(self, load: Load) -> Path:
        """Make a folder with a tournament file, and a home that is already migrated."""
        folder = Path(tempfile.mkdtemp(dir=self.root))
        load.write(self.source, self.url, folder)
        subprocess.run(
            [*MASHQ, "showmigrations"], env=_env(folder), capture_output=True, check=True
        )
        return folder

    def play(self, folder: Path) -> Timing:
        return self.time([*MASHQ, "play", "t.toml", "--format", "json"], folder)

    def peer(
        self, make: Callable[..., list[str]], program: str, answers: int, latency: int
    ) -> Timing:
        folder = Path(tempfile.mkdtemp(dir=self.root))
        endpoint.write_tasks(self.source, folder / "tasks.jsonl", answers)
        return self.time(make(program, folder, self.url, f"{latency}-peer", IN_FLIGHT), folder)


def _env(folder: Path) -> dict[str, str]:
    return os.environ | {"MASHQ_HOME": str(folder / "home"), "HF_DATASETS_OFFLINE": "1"}


def peers(bench: Bench, options: argparse.Namespace) -> None:
    """Time answers at zero latency, as a long run less a short one, which leaves out start-up.

    All else is in: reading the tasks, calling, marking, storing and the final table.
    """

    def ours(agents: int, answers: int) -> Timing:
        load = Load(agents, IN_FLIGHT // agents, 0, options.detector, answers, 25)
        return bench.play(bench.tournament(load))

    runs = {f"mashq, {agents} agents": partial(ours, agents) for agents in options.agents}
    for name, make, program in (
        ("lm-eval", runner_peers.lm_eval, options.lm_eval),
        ("Inspect AI", runner_peers.inspect_ai, options.inspect),
    ):
        if program:
            runs[name] = partial(bench.peer, make, program, latency=0)
    for name, run in runs.items():
        run(200)  # fills its caches on disk
        short, long = run(SHORT_RUN), run(SHORT_RUN + options.answers)
        more = {"calls": long.tally["calls"] - short.tally["calls"]}
        extra = Timing(long.seconds - short.seconds, long.cpu - short.cpu, long.megabytes, "", more)
        print(f"{name}: {extra}; the whole short run took {short.seconds:.1f} s", flush=True)


def latency(bench: Bench, options: argparse.Namespace) -> None:
    for load in (Load(4, 32, 200, "lexical", 8000, 25), Load(4, 2, 200, "default", 96, 4)):
        found, detector, each = bench.play(bench.tournament(load)), load.detector, load.in_flight
        charged = statistics.mean(row["seconds"] for row in json.loads(found.output)["standings"])
        tally = found.tally
        share = tally["calls"] / tally["seconds"] / (4 * each / 0.2)
        print(
            f"{detector}, {4 * each} in flight at 200 ms: {found}; {share:.0%} of the limit; "
            f"charged {1000 * charged:.1f} ms for a true {1000 * tally['latency']:.1f} ms"
        )


def scale(bench: Bench, options: argparse.Namespace) -> None:
    for agents, rounds in ((100, 2), (100, 20)):
        folder = bench.tournament(Load(agents, 8, 0, "lexical", agents * rounds * 20))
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
    parser.add_argument("source", type=Path, help="JSON Lines of summaries or questions")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--inspect", help="Inspect AI's command, from another environment")
    parser.add_argument("--lm-eval", help="lm-eval's command, from another environment")
    parser.add_argument("--answers", type=int, default=50_000, help="how many `peers` times")
    parser.add_argument("--detector", default="lexical", help="for `peers`")
    parser.add_argument("--agents", type=int, nargs="*", default=[2, 8], help="for `peers`")
    options = parser.parse_args()
    with endpoint.serving(options.source) as url, tempfile.TemporaryDirectory() as root:
        for name in options.parts or parts:
            parts[name](Bench(options.source, url, Path(root)), options)


if __name__ == "__main__":
    main()
