from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from leaderboard.export.terminal import print_standings
from leaderboard.standings.query import StandingsQuery
from mashq.management.base import ArenaCommand
from roster.errors import Refused
from tournaments.files import tournament_file
from tournaments.models import Job, Tournament
from tournaments.queue.scheduler import finish_tournaments
from tournaments.worker.foreground import stop_on_terminate, watching
from tournaments.worker.loop import work


class Command(ArenaCommand):
    help = "Play a tournament file to its end and print the standings. Run again, it resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.toml")
        parser.add_argument("--format", choices=["table", "json", "csv"], default="table")

    def handle(self, *, file: Path, **options: Any) -> None:
        tournament, notes = tournament_file.set_up(tournament_file.load(file), file.parent)
        for note in notes:
            self.stderr.write(note)
        if tournament.state in Tournament.LIVE:
            stop_on_terminate()
            with watching(tournament) as watch:
                work(until=lambda: not watch().playing, tournament_id=tournament.id)
            finish_tournaments()
        tournament.refresh_from_db()
        board = tournament.board
        print_standings(board, StandingsQuery(board.weights), options["format"], self.stdout)
        _require_finished(tournament)


def _require_finished(tournament: Tournament) -> None:
    stalled = tournament.jobs.filter(state=Job.State.STALLED).select_related("agent")
    lines = [f"{job.agent} is stalled: {job.detail or job.status}" for job in stalled]
    if lines:
        raise Refused("\n".join([*lines, "Run this command again to resume."]))
    if tournament.state != Tournament.State.FINISHED:
        last = tournament.events.order_by("id").last()
        raise Refused(f"{tournament} is {tournament.state}. {last.text if last else ''}")
