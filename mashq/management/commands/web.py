import logging
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from subprocess import Popen
from typing import Any

from django.conf import settings
from django.db import connection

from mashq.accounts import first_admin
from mashq.management.base import ArenaCommand
from mashq.management.signals import stop_on_terminate
from mashq.server.process import EVERY_ADDRESS, names_of, serving
from matches.tasks import starter
from roster.errors import Refused

log = logging.getLogger(__name__)


class Command(ArenaCommand):
    help = "Run the site alone until Ctrl-C, leaving the play to Celery workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        with suppress(KeyboardInterrupt), self.serving(host, port) as process:
            connection.close()
            process.wait()
            raise Refused("The web server stopped.")
        self.say("Stopped.")

    @contextmanager
    def serving(self, host: str, port: int) -> Iterator[Popen[bytes]]:
        stop_on_terminate()
        starter.install()
        with serving(host, port) as process:
            self._greet(host, port)
            yield process

    def say(self, message: str) -> None:
        if settings.JSON_LOGS:
            log.info(message)
        else:
            self.stderr.write(message)

    def _greet(self, host: str, port: int) -> None:
        names = names_of(host)
        url = settings.SITE_URL or f"http://{names[0]}:{port}"
        self.say(f"MAS-HQ Arena is at {url}/ with its data in {_data_place()}")
        if host in EVERY_ADDRESS and not settings.SITE_URL:
            self.say(
                f"It answers to {', '.join(names)}. If visitors use another name or address, "
                "set MASHQ_URL to the site's URL, or list the names in MASHQ_HOSTS."
            )
        if token := first_admin.token():
            self.say(f"Become the first admin (works once): {url}/setup/{token}/")


def _data_place() -> object:
    return settings.HOME if connection.vendor == "sqlite" else connection.display_name
