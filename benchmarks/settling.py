"""Compares tournaments that stop when their leader is settled with the full schedule.

python -m benchmarks.settling [--judged JUDGED.jsonl.gz]
"""

import argparse
import gzip
import json
from dataclasses import dataclass

import numpy as np

from benchmarks.ratings_worlds import World, round_robin
from leaderboard.ratings import elo
from matches import scoring
from matches.scoring import Weights
from tournaments.scheduling.stopping_rule import Rule, decide

AGENTS = 20


@dataclass(frozen=True)
class Recorded:
    """Real models, with (models, documents) verdicts as H. Tasks are drawn with replacement."""

    h: np.ndarray

    def play(self, rounds, tasks, rng):
        measures = np.ones((rounds, len(self.h), tasks, len(scoring.FIELDS)))
        drawn = self.h[:, rng.integers(self.h.shape[1], size=(rounds, tasks))]
        measures[..., scoring.H] = drawn.transpose(1, 0, 2)
        return measures


def runs_played(measures, weights, places, drop):
    """Return which (rounds, agents) runs a tournament plays, and whether it ends settled."""
    rounds, agents = measures.shape[:2]
    rule, played = Rule(places, drop, rounds, agents, weights), np.zeros(agents, int)
    while True:
        decision = decide(measures[: played.max()], played, np.ones(agents, bool), rule)
        if (decision.targets == played).all():
            return np.arange(rounds)[:, None] < played, decision.settled
        played = decision.targets


def leaders(measures, weights, present=None):
    """Return the agents that the standings rank first."""
    pairings, field = round_robin(measures, present)
    order = elo.order(field, elo.points_at(pairings, field, weights))
    return set(np.flatnonzero(order == order.max()))


def trial(world, weights, rounds, tasks, drop, rng):
    """Return whether the leader is the full schedule's, the share of calls, and if it settled."""
    measures = world.play(rounds, tasks, rng)
    present, settled = runs_played(measures, weights, 1, drop)
    calls = measures[..., scoring.CALLS].sum(axis=-1)
    same = leaders(measures, weights, present) <= leaders(measures, weights)
    return same, calls[present].sum() / calls.sum(), settled


def cases(judged):
    def simulated(rng, **kind):
        world = World.random(AGENTS, rng)
        return World(world.skill, world.appetite, **kind)

    yield "summaries", simulated, Weights(1, 0.01)
    yield "heavy cost", simulated, Weights(1, 0.1)
    yield "questions", lambda rng: simulated(rng, binary=True), Weights(1, 0.01)
    if judged:
        with gzip.open(judged) as lines:
            rows = [json.loads(line)["answers_by_model"] for line in lines]
        models = sorted(set.intersection(*map(set, rows)))
        h = np.array([[row[model]["label"] for row in rows] for model in models], float)
        yield "recorded", lambda rng: Recorded(rng.permutation(h)[:AGENTS]), Weights(1, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--judged", help="rows of `answers_by_model`, each with a `label`")
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--tasks", type=int, default=20)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--everyone", action="store_true", help="as with contenders_only = false")
    args = parser.parse_args()
    print("| World | Same leader, % | Calls, % | Settled, % |\n|---|---|---|---|")
    for name, make, weights in cases(args.judged):
        rng, terms = np.random.default_rng(args.seed), (args.rounds, args.tasks, not args.everyone)
        trials = [trial(make(rng), weights, *terms, rng) for _ in range(args.trials)]
        same, calls, settled = 100 * np.mean(trials, axis=0)
        print(f"| `{name}` | {same:.1f} | {calls:.1f} | {settled:.1f} |", flush=True)


if __name__ == "__main__":
    main()
