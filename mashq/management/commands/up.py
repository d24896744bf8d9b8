from argparse import ArgumentParser
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from mashq.management.commands import web
from mashq.python_api.progress import showing_play
from roster.errors import Refused
from tournaments.scheduling.progress import progress_of

DEMO = Path(str(files("tournaments") / "demo.toml"))


class Command(web.Command):
    help = "Migrate, then run the site, the worker and the scheduler until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--demo", action="store_true", help="download small models, and play them on this CPU"
        )

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        with (
            suppress(KeyboardInterrupt),
            self.serving(host, port) as server,
            showing_play() as show,
        ):
            # Imported while the server starts.
            from tournaments.files import tournament_file
            from tournaments.worker.loop import work

            demo = None
            if options["demo"]:
                demo, _ = tournament_file.set_up(
                    tournament_file.TournamentFile.read(DEMO), DEMO.parent
                )

            def server_died() -> bool:
                if demo:
                    show(progress_of(demo))
                return server.poll() is not None

            work(until=server_died)
            raise Refused("The web server stopped.")
        self.say("Stopped.")
