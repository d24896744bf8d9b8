"""Simulates years of a board on which agents join, change, die and retire each week.

python -m benchmarks.year [--years 10]

Approval, catching up, scheduling and ranking are the site's own. Only the answers are made up.
"""

import argparse
import os
import tempfile

import numpy as np

if __name__ == "__main__":
    import django

    os.environ |= {"DJANGO_SETTINGS_MODULE": "mashq.settings", "MASHQ_HOME": tempfile.mkdtemp()}
    django.setup()

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from benchmarks.ratings_worlds import World, round_robin
from leaderboard.ratings import elo
from leaderboard.ratings.bradley_terry import to_elo
from leaderboard.standings import cache
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
from mashq.database import prepare
from matches import scoring
from matches.boards import create_board
from matches.models import Run, Scorecard, Task, TaskSet
from roster.models import Agent, Endpoint
from roster.versions import Definition, next_version, save_version
from tournaments.agents import entries
from tournaments.models import Job
from tournaments.queue import scheduler
from tournaments.scheduling import round_robin as scheduling

TASKS, WEEKS, MOST_AGENTS = 20, 52, 120


class Year:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.world = World.random(MOST_AGENTS, self.rng)
        self.answers = self.world.play(WEEKS, TASKS, self.rng)
        self.admin = User.objects.create(username=f"admin-{seed}", is_staff=True)
        self.numbers, self.dead = {}, set()
        task_set = TaskSet.objects.create(slug="year", public=True)
        Task.objects.bulk_create(
            Task(task_set=task_set, key=str(n), text_digest=str(n)) for n in range(WEEKS * TASKS)
        )
        self.board = create_board("year", task_set, "lexical", catch_up_budget=10)
        for _ in range(8):
            self.approve()

    @property
    def live(self):
        return [a for a in scheduling.entrants(self.board) if a.id not in self.dead]

    def approve(self, earlier=None):
        """One in four runs on its owner's server, so it cannot catch up on these public tasks."""
        agent = next_version(earlier) if earlier else Agent(name=f"agent-{len(self.numbers)}")
        agent.owner, agent.state = self.admin, Agent.State.PENDING
        agent.metered, agent.verified = self.rng.random() < 0.75, True
        team = [Endpoint(owner=self.admin, url="https://example.org/v1", model="m")]
        self.numbers[save_version(agent, Definition("single", {}, team)).id] = len(self.numbers)
        entries.approve(agent, self.admin)

    def week(self):
        """Play a week. Return the live agents, but for any that must wait for fresh tasks."""
        scheduling.schedule(self.board, scheduling.entrants(self.board), 1)
        self.play()
        changed, dying, leaving = self.rng.choice(self.live, 3, replace=False)
        self.approve()
        if self.rng.random() < 0.5:
            self.approve(changed)
        if self.rng.random() < 0.2:
            self.dead.add(dying.id)
        if self.rng.random() < 0.4:
            entries.retire(leaving, self.admin)
        self.play()
        return [agent for agent in self.live if agent.metered or agent.runs.exists()]

    def play(self):
        jobs = Job.objects.filter(state=Job.State.WAITING)
        jobs.filter(agent__in=self.dead).update(state=Job.State.STALLED)
        runs = Run.objects.filter(job__in=jobs, state=Run.State.OPEN)
        Scorecard.objects.bulk_create(
            Scorecard(
                run_id=run_id,
                version=self.board.version,
                measures=scoring.pack(self.answers[int(name) - 1, self.numbers[agent_id]]),
            )
            for run_id, name, agent_id in runs.values_list("id", "round__name", "agent")
        )
        scheduler.end_runs(self.board.id, runs, Run.State.DONE)
        jobs.update(state=Job.State.DONE)
        self.board.tournaments.update(deadline=timezone.now())
        scheduler.sweep()

    def rows(self):
        rows = standings(self.board, StandingsQuery(self.board.weights)).rows
        return {row.agent_id: row for row in rows if row.rank}

    def covered(self, rounds=2000):
        """Return whether each ranked agent's interval holds its rating after many rounds."""
        snapshot = cache.snapshot(self.board)
        numbers = [self.numbers[agent_id] for agent_id in snapshot.index]
        world = World(self.world.skill[numbers], self.world.appetite[numbers])
        shares = 0
        for _ in range(rounds // 100):
            pairings, _ = round_robin(world.play(100, TASKS, self.rng))
            share = [0, 0.5, 1] @ pairings.tally(self.board.weights) / rounds
            shares += pairings.square(share, share)
        met, field = snapshot.pairings, snapshot.field(False, False)
        truth = to_elo(elo.fit(field, elo.points(met, field, shares[met.first, met.second])))
        return [
            row.elo_low <= truth[snapshot.index[agent_id]] <= row.elo_high
            for agent_id, row in self.rows().items()
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--years", type=int, default=10)
    prepare()
    ranked, covered = [], []
    for seed in range(1, parser.parse_args().years + 1):
        with transaction.atomic():
            year = Year(seed)
            for _ in range(WEEKS):
                due, rows = year.week(), year.rows()
                ranked += [agent.id in rows for agent in due]
            covered += year.covered()
            transaction.set_rollback(True)
    print(f"Ranked: {sum(ranked):,} of {len(ranked):,} live agents, counted each week.")
    print(f"Covered: {np.mean(covered):.1%} of {len(covered):,} intervals, at each year's end.")


if __name__ == "__main__":
    main()
