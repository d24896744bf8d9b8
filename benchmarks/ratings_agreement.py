"""Compares the solver, with no prior and pairings weighted by match count, with other packages.

python -m benchmarks.ratings_agreement llmfao.csv --peers peers/bin/python
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from benchmarks import ratings_peers
from leaderboard.ratings.bradley_terry import Schedule, to_elo

POINTS = {"left": 1, "tie": 0.5, "right": 0}


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    _, agents = np.unique([(row["left"], row["right"]) for row in rows], return_inverse=True)
    return np.column_stack([agents, [POINTS[row["winner"]] for row in rows]])


def plain_fit(table):
    left, right = table[:, :2].T.astype(int)
    size = max(left.max(), right.max()) + 1
    points = np.zeros((size, size))
    np.add.at(points, (left, right), table[:, 2])
    np.add.at(points, (right, left), 1 - table[:, 2])
    matches = points + points.T
    schedule = Schedule(matches, np.full((size, size), 1 / size))
    return to_elo(schedule.fit(schedule.points(points / np.maximum(matches, 1))))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="CSV with the columns left, right and winner")
    parser.add_argument("--peers", required=True, help="the Python of an environment with both")
    args = parser.parse_args()
    table = read(args.file)
    ours = plain_fit(table)
    for peer in ("arena-rank", "evalica"):
        (reply,) = ratings_peers.ask(args.peers, peer, [table], resamples=2)
        print(f"{peer}: at most {np.abs(ours - reply['elo']).max():.4f} Elo apart")


if __name__ == "__main__":
    main()
