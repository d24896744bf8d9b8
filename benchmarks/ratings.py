"""Times re-ranking at a new β, alone and as a whole request, beside arena-rank and evalica.

python -m benchmarks.ratings --peers peers/bin/python

Each size gets a temporary MASHQ_HOME. Times are CPU time on one thread.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import ratings_peers
from benchmarks.ratings_worlds import World, comparisons, round_robin
from leaderboard.ratings import elo
from leaderboard.ratings.noise import Noise
from matches.scoring import Weights

# Agents: rounds, tasks a round, and how many of evalica's 100 resamples are really run.
SIZES = {20: (11, 100, 100), 100: (21, 100, 10), 500: (8, 250, 2)}
BETAS = np.geomspace(0.002, 0.5, 15).tolist()


def cpu_ms(work):
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def rerank(agents, peers):
    rounds, tasks, resamples = SIZES[agents]
    rng = np.random.default_rng(0)
    pairings, field = round_robin(World.random(agents, rng).play(rounds, tasks, rng))
    rate = partial(elo.rate, Noise(pairings), field)
    rate(Weights())
    figures = {
        "matches": len(pairings.of_pair),
        "ours, new β": median(cpu_ms(partial(rate, Weights(1, beta))) for beta in BETAS),
    }
    if peers:
        tables = [comparisons(pairings, Weights(1, beta)) for beta in (0.01, *BETAS[::7])]
        figures |= _arena_rank(peers, tables) | _evalica(peers, tables[0], resamples)
        faster = min(figures["arena-rank, new β"], figures["evalica"])
        figures["ratio to the faster peer"] = faster / figures["ours, new β"]
    return figures


def _arena_rank(peers, tables):
    """JAX compiles for each new number of distinct results, so a repeat is a case of its own."""
    replies = ratings_peers.ask(peers, "arena-rank", [*tables, tables[-1]])
    first, *later, again = (1000 * reply["seconds"] for reply in replies)
    return {
        "arena-rank, first call": first,
        "arena-rank, new β": median(later),
        "arena-rank, same results again": again,
    }


def _evalica(peers, table, resamples):
    """It fits once for each resample and once more, so fewer resamples are scaled up by that."""
    (reply,) = ratings_peers.ask(peers, "evalica", [table], resamples)
    return {"evalica": 1000 * reply["seconds"] * 101 / (resamples + 1)}


def serve(agents):
    """Seed a board in one process and ask for it in another, whose memory is the site's alone."""
    rounds, tasks, _ = SIZES[agents]
    size = [f"--agents={agents}", f"--rounds={rounds}", f"--tasks={tasks}"]
    with tempfile.TemporaryDirectory() as home:
        run = partial(subprocess.run, check=True, env=os.environ | {"MASHQ_HOME": home})
        run([sys.executable, "-m", "benchmarks.seeding", "timed", *size])
        command = [sys.executable, "-m", "benchmarks.ratings", "--board", "timed"]
        return json.loads(run(command, stdout=subprocess.PIPE).stdout)


def requests(slug):
    """Through the whole middleware stack, without a socket."""
    from django.test import Client

    from benchmarks.seeding import Board, Run, restamp
    from leaderboard.standings import cache

    client = Client(headers={"host": "localhost"})
    client.get("/healthz")

    def ask(beta, path=f"/api/v1/boards/{slug}/standings", cost="", **headers):
        response = client.get(path, {"beta": beta, "cost": cost}, headers=headers)
        assert response.status_code == 200, response.content

    def fragment(beta):
        ask(beta, f"/boards/{slug}/", hx_request="true")

    def front_page_after(runs):
        """The runs are taken away and put back, as if they had just finished."""
        for state in ("open", "done"):
            runs.update(state=state)
            restamp(board.id, runs.values_list("round", flat=True))
            spent = cpu_ms(partial(ask, 0.01, "/"))
        return spent

    def front_page_from_cold():
        cache.clear()
        restamp(board.id)
        return cpu_ms(partial(ask, 0.01, "/"))

    board = Board.objects.get(slug=slug)
    newcomer = Run.objects.filter(round__board=board).latest("id").agent.runs.all()
    figures = {
        "API, first request": cpu_ms(partial(ask, 0.01)),
        "API, new β": median(cpu_ms(partial(ask, beta)) for beta in BETAS),
        "API, same β": median(cpu_ms(partial(ask, BETAS[-1])) for _ in range(5)),
        "fragment, new β": median(cpu_ms(partial(fragment, 1.1 * beta)) for beta in BETAS),
        "front page, from cold": median(front_page_from_cold() for _ in range(5)),
        "front page, after a newcomer": median(front_page_after(newcomer) for _ in range(5)),
    }
    figures["peak memory, MB"] = _peak_megabytes()
    in_dollars = median(cpu_ms(partial(ask, beta, cost="usd")) for beta in BETAS)
    return figures | {"API, new β in dollars": in_dollars}


def _peak_megabytes():
    """`getrusage` would report the peak of the process that started this one, if that is higher."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peers", help="the Python of an environment with both peers")
    parser.add_argument("--agents", type=int, nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--board", help="time only the requests, on this board of MASHQ_HOME")
    args = parser.parse_args()
    if args.board:
        print(json.dumps(requests(args.board)))
        return
    columns = [rerank(agents, args.peers) | serve(agents) for agents in args.agents]
    print("| Agents |", " | ".join(map(str, args.agents)), "|\n|" + "---|" * (len(columns) + 1))
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{round(column[name], 1):,}" for column in columns), "|")


if __name__ == "__main__":
    main()
