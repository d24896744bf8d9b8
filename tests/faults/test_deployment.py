"""What docs/deployment.md promises."""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest
from celery import Celery

from tests.support.processes import eventually, fetch, mashq
from tests.support.servers import TlsRedis, program
from tests.support.sites import CELERY, KEYS, Site

SEAL = """
from roster.keys import seal
from roster.models import Endpoint
Endpoint.objects.create(model="keyed", sealed_key=seal("sk-test"))
"""
UNSEAL = """
from roster.keys import unseal
from roster.models import Endpoint
print(unseal(Endpoint.objects.get(model="keyed").sealed_key))
"""
FAIL_TO_SIGN_IN = """
from django.test import Client
client, account = Client(SERVER_NAME="localhost"), {"login": "nobody", "password": "wrong"}
pages = [client.post("/accounts/login/", account) for _ in range(6)]
print(*(page.status_code == 429 or "Too many" in page.text for page in pages))
"""
SLOW_SCORER = """
import time, mashq.celery, celery.__main__
from tournaments.worker import scoring_queue
scoring_queue.serve = lambda batch: (scoring_queue.log.error("scoring"), time.sleep(100))
celery.__main__.main()
"""
DUMP = [
    "dumpdata",
    "--format",
    "jsonl",
    "--exclude",
    "contenttypes",
    "--exclude",
    "auth.permission",
]
STANDINGS = ["standings", "--board", "news", "--format", "json"]


def get(url, path, **headers):
    connection = HTTPConnection(url.removeprefix("http://"), timeout=60)
    connection.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    return connection.getresponse()


def test_behind_a_tls_proxy_the_site_is_secure_and_logs_json(site):
    site.env["MASHQ_URL"] = "https://arena.example.org"
    assert "no issues (0 silenced)" in site.command("check", "--deploy")
    url = site.web()
    eventually(lambda: fetch(f"{url}/healthz"))
    assert get(url, "/healthz", Host="web:8000").status == 200
    assert (
        get(url, "/", Host="arena.example.org").headers["Location"] == "https://arena.example.org/"
    )
    page = get(url, "/accounts/login/", Host="arena.example.org", X_Forwarded_Proto="https")
    assert "Secure" in page.headers["Set-Cookie"]
    assert "max-age" in page.headers["Strict-Transport-Security"]
    assert get(url, "/", Host="elsewhere.example.org").status == 400
    assert {json.loads(line)["level"] for line in site.log.splitlines()} == {"INFO", "ERROR"}


def test_web_processes_share_a_number_of_connections(site):
    site.env |= {"MASHQ_WEB_PROCESSES": "2", "MASHQ_WEB_CONNECTIONS": "12"}
    url = site.web()
    eventually(lambda: fetch(f"{url}/healthz"))
    with ThreadPoolExecutor(96) as visitors:
        assert all(visitors.map(fetch, [f"{url}/tournaments/"] * 100))
    others = "datname = current_database() AND client_port > 0 AND pid != pg_backend_pid()"
    assert 1 <= len(site.rows(f"SELECT pid FROM pg_stat_activity WHERE {others}")) <= 12


def test_sign_ins_are_limited_across_processes_and_without_redis(site):
    assert site.python(FAIL_TO_SIGN_IN).split() == ["False"] * 5 + ["True"]
    assert site.python(FAIL_TO_SIGN_IN).split() == ["True"] * 6
    site.redis.stop()
    assert site.python(FAIL_TO_SIGN_IN).split() == ["False"] * 5 + ["True"]


def test_a_process_with_other_keys_refuses_to_start(site):
    site.python(SEAL)
    worker = site.start("worker", program=CELERY, MASHQ_SECRET_KEY="another")
    assert worker.wait(60) == 1
    assert "another MASHQ_SECRET_KEY" in worker.log.read_text()
    unset = mashq(site.env | {"MASHQ_SEALING_KEYS": ""}, "web")
    assert "also set MASHQ_SEALING_KEYS" in unset.stderr
    assert "cannot open" in mashq(site.env | {"MASHQ_SEALING_KEYS": "new"}, "accept_keys").stderr


def test_new_keys_are_accepted_on_request_and_old_processes_turn_unhealthy(site):
    site.python(SEAL)
    url = site.web()
    eventually(lambda: fetch(f"{url}/healthz"))
    site.env["MASHQ_SEALING_KEYS"] = f"new {KEYS['MASHQ_SEALING_KEYS']}"
    site.command("accept_keys")
    assert site.python(UNSEAL) == "sk-test\n"
    assert get(url, "/healthz").status == 503


def test_a_database_that_is_not_migrated_says_so(postgres, tmp_path):
    done = mashq(Site(tmp_path, DATABASE_URL=postgres.new_database()).env, "web")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "mashq migrate" in done.stderr


@pytest.mark.parametrize("site", ["postgres"], indirect=True)
def test_a_site_moves_from_sqlite_then_survives_backup_and_restore(site, gate, postgres, tmp_path):
    gate.open()
    (folder := tmp_path / "old").mkdir()
    with Site(folder, **KEYS) as old:
        assert old.begin(gate.field()).wait(120) == 0
        old.python(SEAL)
        old.command(*DUMP, "--output", tmp_path / "site.jsonl")
        standings, results = old.command(*STANDINGS), old.results()
    site.command("loaddata", tmp_path / "site.jsonl")
    assert re.search("cannot open .* keyed", mashq(site.env, *STANDINGS).stderr)
    site.env |= KEYS

    dump, restored = tmp_path / "site.dump", postgres.new_database()
    backup = ["--format", "custom", "--file", dump, site.env["DATABASE_URL"]]
    subprocess.run([program("pg_dump"), *backup], check=True)
    subprocess.run([program("pg_restore"), "--no-owner", "--dbname", restored, dump], check=True)
    site.env["DATABASE_URL"] = restored

    assert (site.command(*STANDINGS), site.results()) == (standings, results)
    assert site.python(UNSEAL) == "sk-test\n"
    assert site.begin(gate.field(), seed=2).wait(120) == 0
    assert site.column("SELECT id FROM tournaments_tournament ORDER BY id") == [1, 2]


def test_the_broker_checks_the_certificate_of_its_redis(redis, tmp_path):
    connect = "from mashq.celery import app; app.connection_for_write().connect()"

    def complaint(url):
        env = Site(tmp_path, REDIS_URL=url, DATABASE_URL="sqlite://", **KEYS).env
        return subprocess.run([sys.executable, "-c", connect], env=env, capture_output=True).stderr

    with TlsRedis() as server:
        assert b"CERTIFICATE_VERIFY_FAILED" in complaint(server.stranger_url)
        assert not complaint(server.url)


def test_a_busy_scorer_leaves_batches_for_others(site):
    with Celery(broker=site.redis.url, set_as_current=False) as sender:
        for _ in range(5):
            sender.send_task("tournaments.worker.celery_tasks.score", [{}], queue="score")
    site.start(*CELERY[2:], "worker", "--queues", "score", program=("-c", SLOW_SCORER))
    eventually(lambda: "scoring" in site.log and site.redis.client.llen("score") <= 3)
    time.sleep(0.5)
    assert site.redis.client.llen("score") == 3
