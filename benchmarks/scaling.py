"""Times Celery with one worker and one scorer, and with two of each, on PostgreSQL and Redis.

python -m benchmarks.scaling FILE.jsonl [endpoints] [model] [service] [processors]

The file holds summaries or questions: see `benchmarks.endpoint`. A rate counts the answers saved
from 10% to 45% of the way through a tournament, so it leaves out start-up and loading models.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks import endpoint
from benchmarks.runner import Load
from matches.cases import Verdict
from tests.support.processes import eventually
from tests.support.servers import Postgres, Redis
from tests.support.sites import CelerySite

ANSWERED = "SELECT count(*) FROM matches_step WHERE kind = 'answer'"
LONGEST_SECONDS = 600
LOADS = {
    # A worker plays at most 100 jobs at once, so these are too many for one.
    "endpoints": Load(200, 1, 1000, "lexical", 8000),
    "model": Load(4, 8, 0, "default", 600, tasks_per_match=5),
    "service": Load(4, 8, 0, "service", 1600),
    "processors": Load(8, 16, 0, "lexical", 32_000),
}
"""Each is named for what limits it."""


class Service:
    """A mock detector that waits 50 ms for each answer, as one does for a GPU or a server."""

    version = "1"

    def score(self, cases):
        time.sleep(0.05 * len(cases))
        return [Verdict(1.0)] * len(cases)


def answers_a_second(site: CelerySite, load: Load, copies: int) -> float:
    for _ in range(copies):
        site.worker()
        site.scorer()
    site.beat()
    eventually(lambda: len(site.seen("worker")) == len(site.seen("scorer")) == copies)
    time.sleep(3)  # a process reports before it listens for messages
    site.schedule()
    total, marks = load.rounds * load.agents * load.tasks_per_match, []
    give_up = time.monotonic() + LONGEST_SECONDS
    with site.connection() as database:
        for wanted in (0.1 * total, 0.45 * total):
            while (count := database.execute(ANSWERED).fetchone()[0]) < wanted:
                assert time.monotonic() < give_up, site.log
                time.sleep(0.2)
            marks.append((count, time.monotonic()))
    (first, began), (last, ended) = marks
    return (last - first) / (ended - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="JSON Lines of summaries or questions")
    parser.add_argument("limits", nargs="*", help=f"of {', '.join(LOADS)}; by default all")
    parser.add_argument("--answers", type=int, help="in place of each load's own number")
    options = parser.parse_args()
    with Postgres() as postgres, endpoint.serving(options.source) as url:
        for name in options.limits or LOADS:
            load = replace(LOADS[name], answers=options.answers or LOADS[name].answers)
            one, two = (_time(load, n, postgres, options.source, url) for n in (1, 2))
            print(
                f"{name}: {one:,.1f} answers a second with one of each, {two:,.1f} with two: "
                f"{two / one:.2f}×",
                flush=True,
            )


def _time(load: Load, copies: int, postgres: Postgres, source: Path, url: str) -> float:
    with tempfile.TemporaryDirectory() as folder, Redis() as redis:
        site = CelerySite(Path(folder), redis, DATABASE_URL=postgres.new_database())
        # The tests shorten both.
        del site.env["MASHQ_LEASE_SECONDS"], site.env["MASHQ_SCORING_SECONDS"]
        site.env["MASHQ_LOG_LEVEL"] = "WARNING"
        with site:
            site.install_detector("service", "benchmarks.scaling:Service")
            site.command("migrate")
            site.file = load.write(source, url, site.folder)
            return answers_a_second(site, load, copies)


if __name__ == "__main__":
    main()
