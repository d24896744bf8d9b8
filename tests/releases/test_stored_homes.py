"""Opens the home that release 0.1.0 stored, as its operator would after upgrading.

It has a finished tournament with vision, and a second one in which the agent `stalled` waits.
"""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest

from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import rows_of, run, summariser, write_tournament
from tests.support.processes import MANAGE, environment, mashq
from tests.support.store_release import KEY, agents_at

AS_RELEASED = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
MigrationExecutor(connection).migrate({!r})
"""
# As 0.1.0 stored them: a judge that shares its row with an agent, and an experiment's scores.
ADD_A_JUDGE_AND_SECOND_SCORES = """
CREATE TEMP TABLE copy AS SELECT * FROM matches_board;
UPDATE copy SET id = 2, slug = 'judged', detector = 'judge', judge_id = 1;
INSERT INTO matches_board SELECT * FROM copy;
INSERT INTO tournaments_secondscore (run_id, detector, measures)
    SELECT id, 'hhem 1-a', measures FROM matches_run WHERE id = 1;
"""
READ_THE_VERSIONS = """
from matches.models import Board, Scorecard
judge = Board.objects.get(slug="judged").judge
print(judge.model, judge.agents.count(), Scorecard.objects.get(version__name="hhem").run_id)
"""
READ_THE_REST = """
from django.test import Client
from matches.models import Answer, Round, Step
from matches.referee.steps import read_step
from roster.keys import unseal
from roster.models import Endpoint
steps = [read_step(step.kind, step.data) for step in Step.objects.all()]
match = "-".join(map(str, Round.objects.earliest("id").lineups[0]))
page = Client(HTTP_HOST="localhost").get(f"/matches/{match}/").content.decode()
key = unseal(Endpoint.objects.get(owner__username="owner").sealed_key)
unscored = Answer.objects.count() - Answer.objects.scored().count()
print(len({step.kind for step in steps}), "Quay" in page, key, unscored)
"""


@pytest.fixture
def mock():
    with MockEndpoint(summariser) as endpoint:
        yield endpoint


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def env(request, tmp_path, mock):
    ZipFile(Path(__file__).with_name("0.1.0.zip")).extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "mashq.sqlite3", isolation_level=None)) as stored:
        stored.execute("UPDATE roster_endpoint SET url = ? WHERE owner_id IS NULL", [mock.url])
        stored.executescript(ADD_A_JUDGE_AND_SECOND_SCORES)
        if request.param == "SQLite":
            return environment(tmp_path)
        url = request.getfixturevalue("postgres").new_database()
        variables = environment(tmp_path, DATABASE_URL=url)
        copy_to_postgres(stored, variables)
        return variables


def copy_to_postgres(stored, env):
    applied = stored.execute("SELECT app, max(name) FROM django_migrations GROUP BY app").fetchall()
    script = "import django; django.setup()" + AS_RELEASED.format(applied)
    variables = env | {"DJANGO_SETTINGS_MODULE": "mashq.settings"}
    subprocess.run([sys.executable, "-c", script], env=variables, cwd=MANAGE.parent, check=True)
    tables = stored.execute("SELECT name FROM sqlite_sequence WHERE name NOT LIKE 'django_%'")
    with psycopg.connect(env["DATABASE_URL"], options="-c timezone=UTC") as target:
        for (table,) in tables.fetchall():
            if table == "auth_permission":
                continue
            rows = stored.execute(f"SELECT * FROM {table}")
            columns = ", ".join(f'"{column[0]}"' for column in rows.description)
            with target.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            sequence = f"pg_get_serial_sequence('{table}', 'id')"
            target.execute(f"SELECT setval({sequence}, max(id)) FROM {table}")


def test_the_home_opens_whole_reprints_for_free_and_plays_on(env, tmp_path, mock):
    def printed(*args):
        done = mashq(env, *args)
        assert done.returncode == 0, done.stderr
        return done.stdout

    printed("migrate")
    exported = printed("export_results", "--board", "news").splitlines()
    stored = (tmp_path / "results.jsonl").read_text().splitlines()
    assert len(exported) == len(stored) > 50
    for now, then in zip(map(json.loads, exported), map(json.loads, stored), strict=True):
        assert "state" in then or now.items() >= then.items()
    assert printed("shell", "-v0", "-c", READ_THE_REST).split() == ["6", "True", KEY, "0"]
    assert printed("shell", "-v0", "-c", READ_THE_VERSIONS).split() == ["plain", "0", "1"]
    permanent = "standings", "--board", "news", "--as-of", 1, "--format", "json"
    before = printed(*permanent)
    for row in rows_of(before).values():
        assert row["words"] > 5 and 0 <= row["copied"] <= 1 and 0 <= row["unsupported_rate"] <= 1

    *three, stalled = agents_at(mock.url)
    finished = write_tournament(tmp_path, three, vision=True, public=None)
    assert rows_of(printed("play", finished, "--format", "json"))["plain"]["rank"] == 1
    assert mock.requests == []

    in_play = write_tournament(tmp_path, [*three, stalled], rounds=1, public=None)
    rows = rows_of(printed("play", in_play, "--format", "json"))
    assert (rows["stalled"]["tasks"], {row["version"] for row in rows.values()}) == (12, {1})
    assert printed(*permanent) == before


@pytest.mark.django_db
def test_the_migrations_are_those_of_the_models():
    assert "No changes" in run("makemigrations", "--check", "--dry-run")
