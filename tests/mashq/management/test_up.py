import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import connection

from mashq.accounts import first_admin
from tests.support.playing import run, write_passages
from tests.support.processes import (
    environment,
    eventually,
    fetch,
    free_port,
    mashq,
    migrated_home,
    started,
)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_up_serves_an_empty_home_and_leaves_no_server_behind(tmp_path, stop):
    env, port, log = environment(tmp_path / "home"), free_port(), tmp_path / "log"
    site = f"http://127.0.0.1:{port}"
    with started(env, "up", "--port", port, log=log) as up:
        eventually(lambda: fetch(f"{site}/healthz"))
        link = eventually(lambda: re.search(r"http\S+/setup/\S+", log.read_text()))[0]
        assert "first admin" in fetch(link)
        assert fetch(f"{site}/static/site.css")
        assert "Cannot listen" in mashq(env, "up", "--port", port).stderr
        with ThreadPoolExecutor(8) as visitors:
            pages = visitors.map(fetch, [f"{site}/accounts/login/"] * 200)
            assert next(pages)
            up.send_signal(stop)
        assert up.wait(20) == (0 if stop == signal.SIGINT else -stop)
        eventually(lambda: not fetch(f"{site}/healthz"))
    assert not re.search("Traceback|panic", log.read_text())
    assert (tmp_path / "home" / "secret-key").stat().st_mode & 0o077 == 0


def test_a_failed_download_says_so_and_leaves_the_site_up(tmp_path):
    caches = {name: str(tmp_path / "cache") for name in ("HOME", "XDG_CACHE_HOME", "HF_HOME")}
    env = environment(migrated_home(tmp_path / "home"), HF_HUB_OFFLINE="1", **caches)
    port = free_port()
    with started(env, "up", "--demo", "--port", port, log=tmp_path / "log") as up:
        eventually(lambda: "Could not download" in (fetch(f"http://127.0.0.1:{port}/") or ""))
        assert up.poll() is None


def test_bad_input_gives_one_line_and_a_failing_exit(tmp_path):
    done = mashq(environment(migrated_home(tmp_path)), "standings", "--board", "absent")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "no board 'absent'" in done.stderr


@pytest.mark.django_db
def test_the_first_admin_link_works_once(client):
    link = f"/setup/{first_admin.token()}/"
    account = {"username": "operator", "password1": "long enough 1", "password2": "long enough 1"}
    assert client.post("/setup/guess/", account).status_code == 404
    assert client.post(link, account, follow=True).request["PATH_INFO"] == "/manage/"
    assert client.post(link, account | {"username": "second"}).status_code == 404
    assert [user.username for user in User.objects.filter(is_staff=True)] == ["operator"]


def test_an_interrupted_first_migration_is_resumed(tmp_path):
    interrupt = (
        "from django.db.migrations.recorder import MigrationRecorder as R\n"
        "def stop(self, app, name, record=R.record_applied):\n"
        "    if app == 'roster': raise KeyboardInterrupt\n"
        "    record(self, app, name)\n"
        "R.record_applied = stop\n"
        "from mashq.cli import main; main()"
    )
    env = environment(tmp_path)
    assert subprocess.run([sys.executable, "-c", interrupt, "standings"], env=env).returncode == 130
    assert "no board 'absent'" in mashq(env, "standings", "--board", "absent").stderr


@pytest.mark.django_db(transaction=True)
def test_a_full_database_gives_one_line(tmp_path):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite can be told that it is full")
    passages = write_passages(tmp_path / "p.jsonl", 100)
    connection.cursor().execute("VACUUM").execute("PRAGMA max_page_count = 1")
    try:
        with pytest.raises(CommandError, match="disk is full"):
            run("import_tasks", passages, "--name", "news")
    finally:
        connection.close()
