"""Fills MASHQ_HOME with a site in mid-season: a board, its history, and a tournament in play.

python -m benchmarks.site_seeding AGENTS TASKS_PER_ROUND

Without arguments, it brings a site that an earlier version seeded up to date.
"""

import sys
from datetime import timedelta
from itertools import cycle

import numpy as np

from benchmarks.ratings_worlds import World
from benchmarks.seeding import seed

# isort: split
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone

from mashq.database import prepare
from matches import detectors
from matches.models import DetectorVersion, Task
from matches.rounds import recount
from matches.tasks import starter
from roster.models import Agent, Endpoint, Member
from tournaments.models import Event, Spend
from tournaments.scheduling.round_robin import schedule

ROUNDS, FRESH_ROUNDS, AGENTS_PER_OWNER = 8, 12, 5


@transaction.atomic
def seed_site(agents, tasks):
    rng = np.random.default_rng(0)
    board = seed("main", World.random(agents, rng).play(ROUNDS, tasks, rng), answers=True)
    starter.install()
    _add_fresh_tasks(board, FRESH_ROUNDS * tasks)
    field = list(Agent.objects.order_by("id"))
    endpoints = _give_owners(field)
    for weeks, tournament in enumerate(board.tournaments.order_by("-id")):
        _add_records(tournament, field, endpoints, timezone.now() - timedelta(weeks=weeks))
    live = schedule(board, field, 1, seed=0, time_allowed=timedelta(days=365))
    live.state = live.State.RUNNING
    live.save()


def _add_fresh_tasks(board, count):
    texts = list(Task.objects.filter(task_set__slug=starter.SLUG).values_list("text", flat=True))
    Task.objects.bulk_create(
        Task(task_set=board.task_set, key=f"fresh-{n}", text=f"Report {n}. {text}", text_digest=n)
        for n, text in zip(range(count), cycle(texts))
    )
    recount([board])


def _give_owners(field):
    """The first owner is the admin. No endpoint is ever called."""
    owners = User.objects.bulk_create(
        User(username=f"owner-{n}", is_staff=not n) for n in range(0, len(field), AGENTS_PER_OWNER)
    )
    for n, agent in enumerate(field):
        agent.owner, agent.played = owners[n // AGENTS_PER_OWNER], True
    Agent.objects.bulk_update(field, ["owner", "played"])
    endpoints = Endpoint.objects.bulk_create(
        Endpoint(owner=agent.owner, url="https://models.invalid/v1", model=agent.model)
        for agent in field
    )
    Member.objects.bulk_create(
        Member(agent=agent, endpoint=endpoint)
        for agent, endpoint in zip(field, endpoints, strict=True)
    )
    return endpoints


def _add_records(tournament, field, endpoints, when):
    jobs = tournament.jobs.order_by("agent")
    calls = tournament.board.tasks_per_match
    counts = {"calls": calls, "tokens": 900 * calls, "failed_attempts": 0, "non_answers": 0}
    Spend.objects.bulk_create(
        Spend(job=job, endpoint=endpoint, day=when.date(), usd=job.id / 1e4, **counts)
        for job, endpoint in zip(jobs, endpoints, strict=True)
    )
    Event.objects.bulk_create(
        Event(tournament=tournament, at=when, text=f"{agent} was retried.") for agent in field
    )


if __name__ == "__main__":
    prepare(migrate=True)
    if sys.argv[1:]:
        seed_site(*map(int, sys.argv[1:]))
    # The scores are simulated, so they pass for those of today's detector.
    DetectorVersion.objects.update(version=detectors.get("lexical").version)
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")
