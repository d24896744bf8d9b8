"""Workers that die, stop, freeze or work side by side."""

import signal
import time

import pytest

from tests.support.gated_endpoint import CONCURRENCY, IN_FLIGHT
from tests.support.processes import eventually

everywhere = pytest.mark.parametrize("site", ["sqlite", "postgres", "celery"], indirect=True)
both_modes = pytest.mark.parametrize("site", ["sqlite", "celery"], indirect=True)
on_postgres = pytest.mark.parametrize("site", ["postgres", "celery"], indirect=True)


@everywhere
def test_a_killed_worker_is_replaced(site, gate, ends_well):
    worker = site.begin(gate.field())
    gate.wait_until_full()
    gate.stir()
    worker.kill()
    site.worker()
    ends_well(repeats=IN_FLIGHT)
    assert 2 in site.attempts()


@both_modes
def test_a_vision_match_killed_midway_goes_on(site, gate, ends_well):
    rules = {"vision": True, "rounds": 1}
    worker = site.begin(gate.field(), **rules)
    gate.wait_until_full()
    gate.stir()
    worker.kill()
    site.worker()
    ends_well(repeats=IN_FLIGHT, **rules)
    assert dict(site.results()["steps"])["reveal"]


@both_modes
def test_a_worker_told_to_stop_gives_its_jobs_back(site, gate, ends_well):
    site.env["MASHQ_LEASE_SECONDS"] = "3600"
    worker = site.begin(gate.field())
    gate.wait_until_full()
    worker.terminate()
    worker.wait(60)
    assert site.job_states() == {"waiting"} and not site.seen("worker")
    site.worker()
    ends_well(repeats=IN_FLIGHT, cancelled=IN_FLIGHT)
    assert "Traceback" not in site.log


@both_modes
def test_a_frozen_worker_that_wakes_after_its_lease_changes_nothing(site, gate, ends_well):
    sleeper = site.begin(gate.field())
    gate.wait_until_full()
    site.freeze(sleeper)
    gate.quota += CONCURRENCY
    site.worker()
    eventually(lambda: site.attempts() == {2} and gate.full())
    time.sleep(2)  # its lease began before it froze, and it must stand still for a whole one
    sleeper.send_signal(signal.SIGCONT)
    gate.stir()
    eventually(lambda: "stood still" in sleeper.log.read_text())
    ends_well(repeats=IN_FLIGHT)


@pytest.mark.parametrize("site", ["postgres"], indirect=True)
def test_a_standstill_is_not_charged_to_the_agents(site, gate, ends_well):
    worker = site.begin(gate.field())
    gate.wait_until_full()
    site.freeze(worker)
    (frozen_at,) = site.column("SELECT now()")
    gate.open()
    eventually(lambda: site.column(f"SELECT now() > '{frozen_at}'::timestamptz + '6 s'")[0])
    worker.send_signal(signal.SIGCONT)
    ends_well(repeats=IN_FLIGHT, cancelled=IN_FLIGHT)
    assert site.column("SELECT max(seconds) FROM matches_answer")[0] < 6


@on_postgres
def test_a_worker_frozen_inside_a_transaction_loses_its_locks(site, gate, ends_well):
    sleeper = site.begin(gate.field())
    gate.wait_until_full()
    blocked = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ 'job'"
    locking = "SELECT id FROM tournaments_job ORDER BY id FOR UPDATE"
    jobs = site.rows("SELECT id FROM tournaments_job ORDER BY id")
    holding = "SELECT 1 FROM pg_stat_activity WHERE state = 'idle in transaction'"

    def frozen_in_a_transaction():
        """The statement that meets the lock may be one on its own, which holds nothing."""
        with site.connection() as connection:
            connection.execute(locking)
            eventually(lambda: site.rows(blocked))
            site.freeze(sleeper)
        time.sleep(0.5)  # for that statement to end
        if site.rows(holding) and site.rows(f"{locking} SKIP LOCKED") != jobs:
            return True
        sleeper.send_signal(signal.SIGCONT)
        return False

    eventually(frozen_in_a_transaction)
    gate.open()
    site.worker()
    site.finish()
    assert "Rolled back" in site.log
    sleeper.send_signal(signal.SIGCONT)
    eventually(lambda: "stood still" in sleeper.log.read_text())
    ends_well(repeats=IN_FLIGHT)


@both_modes
def test_workers_side_by_side_keep_to_each_endpoints_limit(site, gate, ends_well):
    site.env["MASHQ_LEASE_SECONDS"] = "3600"
    site.enter(gate.field())
    site.schedule()
    site.execute("UPDATE tournaments_job SET state = 'done' WHERE id > 1")
    site.start_services()
    first = site.worker()
    eventually(lambda: gate.answered["shared"] == gate.waiting["shared"] == CONCURRENCY)
    site.freeze(first)
    site.execute("UPDATE tournaments_job SET state = 'waiting' WHERE id > 1")
    site.worker()
    gate.wait_until_full()
    workers = site.column("SELECT worker FROM tournaments_job ORDER BY id")
    assert workers[1] == "" != workers[0] != workers[2]
    first.send_signal(signal.SIGCONT)
    ends_well(repeats=0)
    assert set(gate.most_waiting.values()) == {CONCURRENCY}


@pytest.mark.parametrize("site", ["postgres"], indirect=True)
def test_a_changed_file_is_run_while_a_worker_plays_it(site, gate):
    site.env["MASHQ_LEASE_SECONDS"] = "3600"
    site.begin(gate.field())
    gate.wait_until_full()
    site.enter(gate.field(), rounds=4)
    blocked = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with site.connection() as connection:
        # The second run stops here with the board in its hands, while the worker has runs to store.
        connection.execute("SELECT id FROM matches_taskset FOR UPDATE")
        again = site.worker()
        eventually(lambda: site.rows(blocked))
        gate.open()
        eventually(lambda: len(site.rows(blocked)) == 2)
    assert again.wait(60) == 0 and "deadlock" not in site.log
    results = site.results()
    assert results["runs"] == ["done"] * 16 and results["spend"][0][0] == len(gate.requests)
