"""Clients that read slowly, or are refused, keep nobody else from the site."""

import socket
import subprocess
import sys
from contextlib import ExitStack

from django.db import connection, connections
from django.http import HttpResponse

from mashq.server import turns
from mashq.server.process import TURNS
from tests.support.processes import (
    MANAGE,
    environment,
    eventually,
    fetch,
    free_port,
    migrated_home,
    started,
)

RESULTS = "/api/v1/boards/big/results.jsonl"


def test_more_stalled_downloads_than_turns_leave_room_for_another(tmp_path):
    env, port = environment(migrated_home(tmp_path)), free_port()
    # 10 MB, which is more than the buffers of a connection hold.
    size = ["--agents=25", "--rounds=1", "--tasks=1000"]
    seeding = [sys.executable, "-m", "benchmarks.seeding", "big", *size]
    subprocess.run(seeding, env=env, cwd=MANAGE.parent, check=True)
    with started(env, "web", "--port", port, log=tmp_path / "log"), ExitStack() as stalled:
        eventually(lambda: fetch(f"http://127.0.0.1:{port}/healthz"))
        for _ in range(TURNS + 2):
            client = stalled.enter_context(socket.create_connection(("127.0.0.1", port), 60))
            client.sendall(f"GET {RESULTS} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            assert client.recv(12) == b"HTTP/1.1 200"
        assert fetch(f"http://127.0.0.1:{port}{RESULTS}").count("\n") == 25_000
        assert "agent-001" in fetch(f"http://127.0.0.1:{port}/")


def test_a_refusal_is_held_back_without_its_turn(monkeypatch, request):
    own, lent, meanwhile = connections["default"], [], []
    request.addfinalizer(lambda: connections.__setitem__("default", own))

    def application(environ, start_response):
        lent.append(connections[connection.alias])
        return HttpResponse(status=environ["status"])

    def ask(status):
        return served({"status": status}, None).status_code

    served = turns.Turns(application, at_once=1)
    monkeypatch.setattr(turns.time, "sleep", lambda seconds: meanwhile.append(ask(200)))
    assert (ask(429), meanwhile) == (429, [200])
    assert lent[0] is lent[1] is not own
