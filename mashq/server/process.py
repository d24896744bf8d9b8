"""The web server, in a process of its own so that no page adds to an agent's seconds."""

import atexit
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

from mashq.environment import Env
from roster.errors import Refused

PROCESSES = int(os.environ.get("MASHQ_WEB_PROCESSES") or 1)
_CONNECTIONS = Env().int("MASHQ_WEB_CONNECTIONS", 48)
TURNS = min(24, max(6, _CONNECTIONS // PROCESSES)) if os.environ.get("DATABASE_URL") else 24
"""The requests that a web process serves at once. Most only wait, and each has one connection."""
DOWNLOADS = 64
"""The results files that it sends at once besides, each from a thread of its own."""
PAUSED = 128
"""The refusals that it holds back for a moment, likewise."""
ALLOCATOR = {"MALLOC_ARENA_MAX": "1"}
"""With an arena for each thread, glibc would keep a large board's scratch space many times."""
EVERY_ADDRESS = ("0.0.0.0", "::")


@contextmanager
def serving(host: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    address = _free_address(host, port)
    hosts = ",".join(filter(None, [os.environ.get("MASHQ_HOSTS"), *names_of(host)]))
    # Leaving the block closes the pipe and waits. So does this process's death, however sudden.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, address, str(port), json.dumps(settings.LOGGING)],
        stdin=subprocess.PIPE,
        env=ALLOCATOR | dict(os.environ) | {"MASHQ_HOSTS": hosts},
        start_new_session=True,
    ) as server:
        yield server


@cache
def names_of(host: str) -> list[str]:
    """How a URL may name a server that listens on `host`."""
    names = [host]
    if host in EVERY_ADDRESS:
        names = ["localhost", socket.gethostname().lower(), host]
        with suppress(OSError):
            names += socket.gethostbyname_ex(socket.gethostname())[2]
    return [f"[{name}]" if ":" in name else name for name in dict.fromkeys(names)]


def _free_address(host: str, port: int) -> str:
    """Granian would share a port that another Granian has, so it is tried here first."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except (OSError, OverflowError) as error:
        raise Refused(f"Cannot listen on {host} port {port}: {error}. Try --port.") from None


def _stop_when_parent_does(stop: Callable[[], None]) -> None:
    # On Windows, a worker could not start while its inherited standard input was being read.
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def wait() -> None:
        os.read(pipe, 1)
        stop()  # not by a signal, which on Windows would kill this process and leave its workers

    threading.Thread(target=wait, daemon=True).start()


def _load(target: str) -> Any:
    """Load the application in a worker, which is to exit without finalising the interpreter.

    Python would end the server's threads as they ask for the GIL, which Rust reports as a panic.
    """
    application = import_string(target.replace(":", "."))
    atexit.register(os._exit, 0)
    return application


def _serve(address: str, port: int, logging: dict[str, Any]) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    server = Granian(
        "mashq.wsgi:application",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        workers=PROCESSES,
        blocking_threads=TURNS + DOWNLOADS + PAUSED,
        websockets=False,
        log_level=LogLevels.error,
        log_dictconfig=logging,
        respawn_failed_workers=True,
        workers_kill_timeout=2,
    )
    _stop_when_parent_does(server.signal_handler_interrupt)
    server.serve(target_loader=_load)


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]), json.loads(sys.argv[3]))
