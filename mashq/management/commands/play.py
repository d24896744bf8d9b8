from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from leaderboard.experiments.terminal import print_estimate
from leaderboard.export.terminal import print_standings
from leaderboard.standings.query import StandingsQuery
from mashq.management.base import ArenaCommand, raw
from mashq.management.progress import showing_play, stop_on_terminate
from tournaments.files.tournament_file import TournamentFile, set_up
from tournaments.scheduling.estimates import left_to_play
from tournaments.worker.foreground import play_to_end, require_finished


class Command(ArenaCommand):
    help = "Play a tournament file to its end and print the standings. Run again, it resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.toml")
        parser.add_argument(
            "--estimate", action="store_true", help="print what is left to play, and start nothing"
        )
        parser.add_argument("--format", choices=["table", "json", "csv"], default="table")

    def handle(self, *, file: Path, estimate: bool, **options: Any) -> None:
        spec = TournamentFile.read(file)
        with transaction.atomic():
            tournament, notes = set_up(spec, file.parent, need_keys=not estimate)
            if estimate:
                print_estimate([left_to_play(tournament)], raw(self.stdout))
                transaction.set_rollback(True)
                return
        for note in notes:
            self.stderr.write(note)
        stop_on_terminate()
        with showing_play() as show:
            play_to_end(tournament, show)
        board = tournament.board
        print_standings(board, StandingsQuery(board.weights), options["format"], self.stdout)
        if tournament.outcome:
            self.stderr.write(tournament.outcome)
        require_finished(tournament)
