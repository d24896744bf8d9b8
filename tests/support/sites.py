"""A site made of real processes, and a view of its database from outside."""

import os
import signal
import sqlite3
import sys
from contextlib import ExitStack, closing, contextmanager

import psycopg

from tests.support.playing import write_passages, write_tournament
from tests.support.processes import (
    MANAGE,
    environment,
    eventually,
    free_port,
    mashq,
    migrated_home,
    started,
)

CELERY = ("-m", "celery", "--quiet", "-A", "mashq")
KEYS = {
    "MASHQ_SECRET_KEY": "a secret for tests, long and varied enough for Django's checks",
    "MASHQ_SEALING_KEYS": "a-sealing-key-for-tests",
}
RULES = {"rounds": 3, "tasks_per_match": 8}
SCHEDULE = """
from pathlib import Path
from tournaments.files import tournament_file
path = Path({path!r})
tournament_file.set_up(tournament_file.TournamentFile.read(path), path.parent)
"""
ANSWERS = """
SELECT agent.name, task.key, answer.text, score.h, answer.calls, answer.tokens, answer.reviews
FROM matches_answer answer
JOIN matches_score score ON score.answer_id = answer.id
JOIN matches_task task ON task.id = answer.task_id
JOIN matches_run run ON run.id = answer.run_id
JOIN roster_agent agent ON agent.id = run.agent_id
"""


class Site(ExitStack):
    """Embedded: each worker is a `mashq play`. Leaving the block kills all that was started."""

    def __init__(self, folder, **variables):
        super().__init__()
        self.folder = folder
        home = folder / "home" if "DATABASE_URL" in variables else migrated_home(folder / "home")
        self.env = environment(home, MASHQ_LEASE_SECONDS="4", **variables)
        self._logs = []

    def __exit__(self, *details):
        super().__exit__(*details)
        print(self.log, file=sys.stderr)

    @property
    def log(self):
        return "".join(path.read_text() for path in self._logs)

    def start(self, *args, program=(MANAGE,), **variables):
        self._logs.append(log := self.folder / f"{len(self._logs)}.log")
        process = self.enter_context(started(self.env | variables, *args, log=log, program=program))
        process.log = log
        return process

    def command(self, *args):
        done = mashq(self.env, *args)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def install_detector(self, name, target):
        """Make a class in this checkout a plug-in for the site's processes."""
        package = self.folder / f"{name}-1.0.dist-info"
        package.mkdir()
        (package / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        (package / "entry_points.txt").write_text(f"[mashq.detectors]\n{name} = {target}\n")
        self.env["PYTHONPATH"] = os.pathsep.join(map(str, [self.folder, MANAGE.parent]))

    def web(self):
        port = free_port()
        self.start("web", "--port", port)
        return f"http://127.0.0.1:{port}"

    def enter(self, agents, **rules):
        write_passages(self.folder / "passages.jsonl", 100)
        self.file = write_tournament(self.folder, agents, **RULES | rules)

    def schedule(self):
        self.python(SCHEDULE.format(path=str(self.file)))

    def python(self, code):
        return self.command("shell", "--no-imports", "-c", code)

    def start_everything(self):
        self.start("up", "--port", free_port())

    def resume(self, worker, after):
        """Once a fault that stalled every job is mended."""
        assert worker.wait(60) == 1
        after()
        self.worker()

    def begin(self, agents, **rules):
        """Returns the worker."""
        self.enter(agents, **rules)
        return self.worker()

    def start_services(self):
        """An embedded worker is its own scheduler and scorer."""

    def worker(self):
        return self.start("play", self.file)

    @contextmanager
    def connection(self):
        if url := self.env.get("DATABASE_URL"):
            opened = psycopg.connect(url)
        else:
            opened = sqlite3.connect(self.folder / "home" / "mashq.sqlite3", timeout=60)
        with closing(opened), opened:
            yield opened

    def rows(self, sql):
        with self.connection() as connection:
            return connection.execute(sql).fetchall()

    def column(self, sql):
        return [row[0] for row in self.rows(sql)]

    def execute(self, sql):
        with self.connection() as connection:
            connection.execute(sql)

    def job_states(self):
        return set(self.column("SELECT state FROM tournaments_job"))

    def seen(self, role):
        return self.column(f"SELECT name FROM tournaments_heartbeat WHERE role = '{role}'")

    def attempts(self):
        return set(self.column("SELECT attempt FROM tournaments_job"))

    def freeze(self, worker):
        """Never inside a transaction on SQLite, whose one lock nobody could take from it."""
        with self.connection() as connection:
            if isinstance(connection, sqlite3.Connection):
                connection.execute("BEGIN IMMEDIATE")
            worker.send_signal(signal.SIGSTOP)
            os.waitpid(worker.pid, os.WUNTRACED)  # on a busy machine, it does not stop at once

    def finish(self):
        unfinished = "SELECT id FROM tournaments_tournament WHERE state != 'finished'"
        eventually(lambda: not self.rows(unfinished), 120)

    def results(self):
        """All that must be the same whatever went wrong on the way."""
        return {
            "answers": sorted(self.rows(ANSWERS)),
            "steps": sorted(self.rows("SELECT kind, count(*) FROM matches_step GROUP BY kind")),
            "runs": sorted(self.column("SELECT state FROM matches_run")),
            "spend": self.rows("SELECT sum(calls), sum(tokens) FROM tournaments_spend"),
        }


class CelerySite(Site):
    def __init__(self, folder, redis, **variables):
        settings = {"REDIS_URL": redis.url, "MASHQ_SCORING_SECONDS": "2", **KEYS}
        super().__init__(folder, **settings, **variables)
        self.redis = redis

    def begin(self, agents, **rules):
        self.enter(agents, **rules)
        self.start_services()
        worker = self.worker()
        self.schedule()
        return worker

    def start_services(self):
        self.first_scorer = self.scorer()
        self.beat()

    def worker(self):
        return self.start("worker", "--queues", "play", program=CELERY)

    def start_everything(self):
        self.start("worker", program=CELERY)
        self.beat()

    def resume(self, worker, after):
        after()
        self.execute("UPDATE tournaments_job SET retry_at = now()")

    def scorer(self):
        return self.start("worker", "--queues", "score", "--concurrency", 1, program=CELERY)

    def beat(self):
        return self.start("beat", program=CELERY)
