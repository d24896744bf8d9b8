"""Stores a home as this release writes it, which every later release must open whole.

Run `python -m tests.support.store_release` once for each release that changes a stored format.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tests.support.mock_endpoint import MockEndpoint, error
from tests.support.playing import summariser, write_tournament
from tests.support.processes import environment, mashq

KEY = "sk-stored-for-tests"
ADD_A_SUBMITTED_AGENT = f"""
from django.contrib.auth.models import User
from roster.keys import seal
from roster.models import Agent, Endpoint
owner = User.objects.create(username="owner")
endpoint = Endpoint.objects.create(
    owner=owner, url="https://example.org/v1", model="m", sealed_key=seal({KEY!r})
)
Agent.objects.create(owner=owner, name="submitted", strategy="single").endpoints.add(endpoint)
"""


def respond(body):
    return error(401) if body["model"] == "stalled" else summariser(body)


def agents_at(url):
    return [
        {"name": "plain", "url": url, "input_price": 1, "output_price": 2},
        {"name": "sloppy", "url": url, "strategy": "best-of-n", "options": {"n": 2}},
        {"name": "reviewer", "url": url, "model": "sloppy", "strategy": "q-agent"},
        {"name": "stalled", "url": url},
    ]


def store(folder):
    home, kept = folder / "home", folder / "kept"
    env = environment(home)
    with MockEndpoint(respond) as mock:
        *agents, stalled = agents_at(mock.url)
        assert not mashq(env, "play", write_tournament(folder, agents, vision=True)).returncode
        agents.append(stalled)
        assert mashq(env, "play", write_tournament(folder, agents, rounds=1)).returncode
    assert not mashq(env, "shell", "-c", ADD_A_SUBMITTED_AGENT).returncode
    kept.mkdir()
    with closing(sqlite3.connect(home / "mashq.sqlite3")) as database:
        database.execute("DELETE FROM tournaments_heartbeat")  # it names this machine
        database.commit()
        database.execute("VACUUM INTO ?", [str(kept / "mashq.sqlite3")])
    shutil.copy(home / "sealing-keys", kept)
    (kept / "results.jsonl").write_text(mashq(env, "export_results", "--board", "news").stdout)
    with ZipFile(
        Path(__file__).parents[1] / "releases" / f"{version('mashq-arena')}.zip", "w", ZIP_DEFLATED
    ) as out:
        for file in kept.iterdir():
            out.write(file, file.name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        store(Path(scratch))
