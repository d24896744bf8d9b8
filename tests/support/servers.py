"""Throwaway PostgreSQL and Redis servers on loopback.

`python -m tests.support.servers COMMAND...` runs it with DATABASE_URL naming a new PostgreSQL.
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
import redis

from tests.support.certificates import write_certificate
from tests.support.processes import eventually, free_port


def program(name):
    """Debian keeps PostgreSQL's server programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), reverse=True)
    if found := shutil.which(name) or next(iter(debian), None):
        return found
    raise FileNotFoundError(f"{name} is not installed")


class Server:
    user = None
    halt = signal.SIGKILL

    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="mashq-server-"))
        self.process = None
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        self.process = self._spawn(self.command())
        eventually(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def stop(self):
        """As abruptly as in a crash."""
        if self.process:
            self.process.send_signal(self.halt)
            self.process.wait()

    def _spawn(self, command):
        with (self.folder / "log").open("a") as log:
            options = {"cwd": self.folder, "user": self.user, "stdout": log, "stderr": log}
            return subprocess.Popen(list(map(str, command)), **options)


class Postgres(Server):
    halt = signal.SIGQUIT

    @property
    def url(self):
        return f"postgres://mashq@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        initdb = program("initdb")
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            self.user = "nobody"  # it refuses to run as root
            shutil.chown(self.folder, self.user)
        options = ["--username=mashq", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        failed = self._spawn([initdb, *options, "data"]).wait()
        assert not failed, (self.folder / "log").read_text()

    def command(self):
        options = ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off"]
        return [program("postgres"), "-D", "data", "-p", self.port, *options]

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True

    def new_database(self, template="template1"):
        """Returns its URL."""
        name = f"arena_{secrets.token_hex(4)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url.removesuffix("postgres") + name


class Redis(Server):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    @property
    def client(self):
        return redis.Redis.from_url(self.url)

    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]

    def answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()


class TlsRedis(Redis):
    """Its certificate is self-signed, and only `url` trusts it."""

    @property
    def stranger_url(self):
        return f"rediss://127.0.0.1:{self.port}/0"

    @property
    def url(self):
        return f"{self.stranger_url}?ssl_ca_certs={self.certificate}"

    def prepare(self):
        self.certificate = write_certificate(self.folder / "server.pem")

    def command(self):
        files = ["--tls-cert-file", self.certificate, "--tls-key-file", self.certificate]
        tls = ["--port", 0, "--tls-port", self.port, "--tls-auth-clients", "no", *files]
        return [*super().command(), *tls]


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Postgres() as postgres:
        env = os.environ | {"DATABASE_URL": postgres.new_database()}
        sys.exit(subprocess.run(sys.argv[1:], env=env).returncode)
