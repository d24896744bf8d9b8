from argparse import ArgumentParser
from contextlib import ExitStack, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from mashq import first_admin
from mashq.server import host_in_url, serving
from matches import starter
from matches.management.base import ArenaCommand
from roster.errors import Refused
from tournaments.watching import Watch, stop_on_terminate, watching

DEMO = Path(str(files("tournaments") / "demo.toml"))


class Command(ArenaCommand):
    help = "Migrate, then run the site, the worker and the scheduler until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--demo", action="store_true", help="download small models, and play them on this CPU"
        )

    def handle(self, *, host: str, port: int, demo: bool, **options: Any) -> None:
        stop_on_terminate()
        if connection.vendor != "sqlite":
            call_command("migrate", verbosity=0, skip_checks=True)
        starter.install()
        with suppress(KeyboardInterrupt), serving(host, port) as server, ExitStack() as stack:
            # Imported while the server starts.
            from tournaments import tournament_file
            from tournaments.engine.worker import work

            watch: Watch | None = None
            self._greet(settings.SITE_URL or f"http://{host_in_url(host)}:{port}")
            if demo:
                tournament, _ = tournament_file.set_up(tournament_file.load(DEMO), DEMO.parent)
                watch = stack.enter_context(watching(tournament))

            def server_died() -> bool:
                if watch:
                    watch()
                return server.poll() is not None

            work(until=server_died)
            raise Refused("The web server stopped.")
        self.stderr.write("Stopped.")

    def _greet(self, url: str) -> None:
        self.stderr.write(f"MAS-HQ Arena is at {url}/ with its data in {settings.HOME}")
        if token := first_admin.token():
            self.stderr.write(f"Become the first admin (works once): {url}/setup/{token}/")
