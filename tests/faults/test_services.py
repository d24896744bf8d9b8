"""The broker, the database and the scheduler misbehave."""

import signal

import pytest

from tests.support.gated_endpoint import IN_FLIGHT
from tests.support.processes import eventually, fetch

DELIVER_AGAIN = """
from tournaments.worker import celery_tasks
for job_id in [1, 2, 3, 4] * 5:
    celery_tasks.play.delay(job_id)
"""
RECUR = """
import datetime
from matches.models import Board
Board.objects.get().recurrences.create(
    cron="0 0 29 2 *", zone="UTC", rounds=1, time_allowed=datetime.timedelta(hours=1),
    next_at=datetime.datetime.now(datetime.UTC),
)
"""


def test_a_job_delivered_twice_is_played_once(site, gate, ends_well):
    site.env["MASHQ_LEASE_SECONDS"] = "3600"
    site.begin(gate.field())
    site.worker()
    gate.wait_until_full()
    eventually(lambda: len(site.seen("worker")) == 2)
    site.python(DELIVER_AGAIN)
    eventually(lambda: not site.redis.client.llen("play"))
    ends_well(repeats=0)
    assert site.attempts() == {1}


def test_a_commit_wakes_the_workers_without_the_scheduler(site, gate, ends_well):
    site.enter(gate.field())
    site.scorer()
    site.worker()
    site.schedule()
    ends_well(repeats=IN_FLIGHT)


@pytest.mark.parametrize("site", ["sqlite", "celery"], indirect=True)
def test_two_schedulers_start_a_recurring_tournament_once(site, gate, ends_well):
    site.env["MASHQ_LEASE_SECONDS"] = "3600"
    site.enter(gate.field())
    site.schedule()
    site.start_everything()
    site.start_everything()
    eventually(lambda: len(site.seen("worker")) == 2)
    ends_well(repeats=0)
    calls = len(gate.requests)
    site.python(RECUR)
    eventually(lambda: site.column("SELECT count(*) FROM tournaments_tournament")[0] > 1)
    site.finish()
    logged = site.column("SELECT text FROM tournaments_event ORDER BY id")
    assert [text.split()[0] for text in logged] == ["Scheduled", "Finished"] * 2
    assert (len(gate.requests), site.attempts()) == (calls * 4 // 3, {1})


def test_redis_flushed_and_restarted_loses_nothing_and_pages_stay_up(site, gate, ends_well):
    site.env["MASHQ_LEASE_SECONDS"] = "3600"
    url = site.web()
    site.begin(gate.field())
    gate.wait_until_full()
    site.first_scorer.send_signal(signal.SIGSTOP)
    gate.stir()
    eventually(lambda: site.redis.client.llen("score"))
    site.redis.client.flushall()
    site.first_scorer.send_signal(signal.SIGCONT)
    gate.wait_until_full()
    site.redis.stop()
    gate.stir()
    eventually(lambda: "Waiting for Redis" in site.log)
    assert eventually(lambda: fetch(f"{url}/healthz"))
    assert "sloppy" in fetch(f"{url}/tournaments/1/")
    site.redis.start()
    ends_well(repeats=0)
    site.python(RECUR)  # which only the scheduler starts
    eventually(lambda: site.column("SELECT count(*) FROM tournaments_tournament")[0] > 1)


def test_a_killed_scorer_is_sent_its_batches_again(site, gate, ends_well):
    site.env["MASHQ_LEASE_SECONDS"] = "3600"
    site.begin(gate.field())
    gate.wait_until_full()
    gate.stir()
    site.first_scorer.kill()
    gate.stir()
    eventually(lambda: site.redis.client.llen("score"))
    site.redis.client.delete("score")
    site.scorer()
    ends_well(repeats=0)


@pytest.mark.parametrize("site", ["postgres", "celery"], indirect=True)
def test_a_restart_of_postgresql_is_outwaited(site, gate, postgres, ends_well):
    url = site.web()
    worker = site.begin(gate.field())
    gate.wait_until_full()
    eventually(lambda: fetch(f"{url}/healthz"))
    gate.stir()
    postgres.stop()
    try:
        gate.open()
        eventually(lambda: worker.log.read_text().count("Waiting for the database") > 3)
        assert not fetch(f"{url}/healthz")
    finally:
        postgres.start()
    ends_well(repeats=IN_FLIGHT)
    assert "sloppy" in fetch(f"{url}/tournaments/1/")
