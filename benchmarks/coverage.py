"""Checks the intervals and rank ranges on simulated tournaments with shared runs.

python -m benchmarks.coverage [--peers peers/bin/python]
"""

import argparse

import numpy as np

from benchmarks import ratings_peers
from benchmarks.ratings_worlds import World, comparisons, round_robin
from leaderboard.ratings import elo
from leaderboard.ratings.bradley_terry import to_elo
from leaderboard.ratings.noise import Noise
from matches.scoring import Weights

# Agents 3 and 4 are identical; agents 0 and 7 are clearly different.
SKILL = np.array([1.1, 1.3, 1.4, 1.5, 1.5, 1.55, 1.7, 1.9])
APPETITE = np.array([2.9, 3.6, 2.6, 3, 3, 4, 3.4, 3.1])
TWINS, UNLIKE = (3, 4), (0, 7)
CASES = {
    "summaries": (World(SKILL, APPETITE), Weights(1, 0.01), 100),
    "heavy cost": (World(SKILL, APPETITE), Weights(1, 0.1), 100),
    "questions": (World(SKILL, APPETITE, binary=True), Weights(1, 0.01), 100),
    "short matches": (World(SKILL, APPETITE), Weights(1, 0.01), 20),
    "single questions": (World(SKILL, APPETITE, binary=True), Weights(1, 0.01), 1),
}
ROUNDS = (1, 3, 10, 30)


def limits(world, weights, tasks, rng, rounds=10_000):
    """What our rating, and a plain Bradley–Terry fit, come to after very many rounds."""
    parts = [round_robin(world.play(500, tasks, rng)) for _ in range(rounds // 500)]
    pairings, field = parts[0]
    share = [0, 0.5, 1] @ sum(part.tally(weights) for part, _ in parts) / rounds
    points = elo.points(pairings, field, share)
    return to_elo(elo.fit(field, points)), to_elo(field.schedule.fit(points))


def simulate(world, weights, tasks, rounds, trials, rng):
    """For each tournament, our rating and the table of its matches."""
    for _ in range(trials):
        pairings, field = round_robin(world.play(rounds, tasks, rng))
        yield elo.rate(Noise(pairings), field, weights), comparisons(pairings, weights)


def judge(low, high, above, truth):
    """Whether one tournament's intervals cover the truth, and which agents it tells apart."""
    apart = above | above.T
    return np.mean((low <= truth) & (truth <= high)), apart[TWINS], apart[UNLIKE]


def ours(ratings, truth):
    return np.mean([judge(r.low, r.high, r.above, truth) for r in ratings], axis=0)


def theirs(replies, truth):
    """arena-rank has no rank ranges, so it tells agents apart when their intervals do not meet."""
    bounds = [(np.array(reply["low"]), np.array(reply["high"])) for reply in replies]
    return np.mean([judge(*b, np.greater.outer(*b), truth) for b in bounds], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peers", help="the Python of an environment with arena-rank")
    parser.add_argument("--trials", type=int, default=600)
    parser.add_argument("--rounds", type=int, nargs="+", default=ROUNDS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES)[:-1])
    args = parser.parse_args()
    print(
        "| World | Method | Covers, % | Twins apart, % | Unlike apart, % |\n|---|---|---|---|---|"
    )
    for name in args.cases:
        rng = np.random.default_rng(args.seed)
        truth, plain_truth = limits(*CASES[name], rng)
        cells = [list(simulate(*CASES[name], rounds, args.trials, rng)) for rounds in args.rounds]
        _print(name, "ours", [ours([rating for rating, _ in cell], truth) for cell in cells])
        if args.peers:
            tables = [table for cell in cells for _, table in cell]
            replies = np.array(ratings_peers.ask(args.peers, "compiled", tables))
            parts = np.split(replies, len(args.rounds))
            _print(name, "arena-rank", [theirs(part, plain_truth) for part in parts])


def _print(name, method, figures):
    columns = [" / ".join(f"{100 * x:.1f}" for x in column) for column in np.transpose(figures)]
    print(f"| {name} | {method} | {' | '.join(columns)} |", flush=True)


if __name__ == "__main__":
    main()
