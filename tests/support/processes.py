"""Runs `mashq` as users do: in a process of its own, on a home of its own."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from functools import cache
from pathlib import Path

MANAGE = Path(__file__).parents[2] / "manage.py"


def environment(home, **variables):
    ours = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "REDIS_URL")
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    if inherited.pop("PYTHONDONTWRITEBYTECODE", ""):
        # Compiling every library afresh would be most of each process's time.
        inherited.setdefault("PYTHONPYCACHEPREFIX", str(MANAGE.parent / ".bytecode_cache"))
    return inherited | {"MASHQ_HOME": str(home), **variables}


def migrated_home(home):
    """Give a home an empty database, by a copy, since migrating takes seconds."""
    home.mkdir(parents=True, exist_ok=True)
    (home / "mashq.sqlite3").write_bytes(_empty_database())
    return home


@cache
def _empty_database():
    with tempfile.TemporaryDirectory() as home:
        mashq(environment(home), "shell", "--no-imports", "-c", "pass").check_returncode()
        return Path(home, "mashq.sqlite3").read_bytes()


def mashq(env, *args):
    command = [sys.executable, MANAGE, *map(str, args)]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)


@contextmanager
def started(env, *args, log, program=(MANAGE,)):
    with log.open("a") as output:
        command = [sys.executable, *program, *map(str, args)]
        process = subprocess.Popen(command, env=env, stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, seconds=60):
    """The first true value of `check()`."""
    end = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return value


def fetch(url):
    """A page's text, or None if it cannot be had."""
    try:
        with urllib.request.urlopen(url, timeout=20) as response:
            return response.read().decode()
    except OSError:
        return None
