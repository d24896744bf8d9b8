import re
import socket
import subprocess
import sys

import pytest

from mashq.server.process import names_of
from tests.support.processes import MANAGE, environment, mashq, migrated_home

LOADED = "import sys; print([m for m in ('celery', 'redis', 'psycopg') if m in sys.modules])"
MODEL_CODE = {"ctranslate2", "tokenizers", "huggingface_hub", "matches.detectors", "roster.local"}
UNUSED_BY_STANDINGS = {"aiohttp", "cryptography", "mashq.urls", "openskill", "pydantic", "scipy"}


def test_without_redis_no_command_pays_for_importing_celery(tmp_path):
    code = f"import mashq.urls, tournaments.worker.loop; {LOADED}"
    env = environment(migrated_home(tmp_path))
    assert mashq(env, "shell", "--no-imports", "-c", code).stdout == "[]\n"


def test_a_server_on_every_address_answers_to_the_machines_name():
    assert socket.gethostname().lower() in names_of("0.0.0.0")
    assert names_of("::1") == ["[::1]"]


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [("--help", {"django", "numpy"}), ("standings --board news", UNUSED_BY_STANDINGS)],
)
def test_reading_the_standings_loads_no_model_code(tmp_path, command, unwanted):
    env = environment(migrated_home(tmp_path))
    if "--board" in command:
        mashq(env, "shell", "--no-imports", "-c", "from tests.support.pages import *; trio()")
    done = mashq(env | {"PYTHONVERBOSE": "1"}, *command.split())
    loaded = set(re.findall(r"^import '([\w.]+)'", done.stderr, re.MULTILINE))
    assert done.returncode == 0
    assert "mashq.cli" in loaded
    assert not loaded & (MODEL_CODE | unwanted)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MASHQ_LEASE_SECONDS", "six"),
        ("MASHQ_URL", "arena.example.org"),
        ("MASHQ_LOG_LEVEL", "loud"),
        ("MASHQ_HOME", __file__),
    ],
)
def test_a_bad_setting_is_named_in_one_line(tmp_path, name, value):
    done = mashq(environment(tmp_path, **{name: value}), "check")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith(name)


def test_a_reader_that_leaves_early_causes_no_traceback(tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, MANAGE, "help"]
    with subprocess.Popen(command, env=environment(tmp_path), **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141
