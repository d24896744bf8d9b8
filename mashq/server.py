"""The web server, in a process of its own so that no page adds to an agent's seconds."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from roster.errors import Refused

THREADS = 8


@contextmanager
def serving(host: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    address = _free_address(host, port)
    hosts = ",".join(filter(None, [os.environ.get("MASHQ_HOSTS"), host_in_url(host)]))
    # Leaving the block closes the pipe and waits. So does this process's death, however sudden.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, address, str(port)],
        stdin=subprocess.PIPE,
        env=os.environ | {"MASHQ_HOSTS": hosts},
        start_new_session=True,
    ) as server:
        yield server


def host_in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _free_address(host: str, port: int) -> str:
    """Granian would share a port that another Granian has, so it is tried here first."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except (OSError, OverflowError) as error:
        raise Refused(f"Cannot listen on {host} port {port}: {error}. Try --port.") from None


def _stop_when_parent_does() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _serve(address: str, port: int) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    server = Granian(
        "mashq.wsgi:application",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        workers=int(os.environ.get("MASHQ_WEB_PROCESSES") or 1),
        blocking_threads=THREADS,
        websockets=False,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        workers_kill_timeout=2,
    )
    threading.Thread(target=_stop_when_parent_does, daemon=True).start()
    server.serve()


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]))
