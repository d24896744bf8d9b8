import socket

from mashq.server import names_of
from tests.processes import environment, mashq

LOADED = "import sys; print([m for m in ('celery', 'redis', 'psycopg') if m in sys.modules])"


def test_without_redis_no_command_pays_for_importing_celery(tmp_path):
    code = f"import mashq.urls, tournaments.engine.worker; {LOADED}"
    assert mashq(environment(tmp_path), "shell", "--no-imports", "-c", code).stdout == "[]\n"


def test_a_server_on_every_address_answers_to_the_machines_name():
    assert socket.gethostname().lower() in names_of("0.0.0.0")
    assert names_of("::1") == ["[::1]"]
