"""Plays a tournament that is given as a file, as Python objects, or as both."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from django.db import transaction

from leaderboard.export.formats import printable
from leaderboard.standings.query import StandingsQuery
from leaderboard.standings.table import standings
from mashq.python_api.inputs import File, Keys, Notify, Rows, to_stderr
from mashq.python_api.progress import showing_play
from mashq.python_api.results import Ranking
from mashq.python_api.session import workflow
from matches.files.in_memory import records_of
from matches.files.tasks import TASK_COLUMNS
from roster.errors import Refused
from tournaments.files.tournament_file import TournamentFile, set_up
from tournaments.models import Tournament
from tournaments.scheduling.estimates import Estimate, left_to_play
from tournaments.scheduling.failures import failures_in
from tournaments.worker.foreground import play_to_end, require_finished


class Unfinished(Refused):
    """Play has stopped short, as at its budget. `ranking` has the standings so far."""

    ranking: Ranking


@workflow
def play(
    file: File | Keys | None = None,
    *,
    board: str | None = None,
    tasks: Rows | None = None,
    agents: Sequence[Keys] | None = None,
    rounds: int | None = None,
    notify: Notify = to_stderr,
    **keys: Any,
) -> Ranking:
    """Play a tournament to its end, and return the board's standings.

    Called again, it plays only what is left: after an interruption, for an agent that was added,
    or for a higher `rounds`. Raises `Unfinished` if an agent stalls or the budget runs out.

    Args:
        file: A tournament file, or a dictionary of its keys. The other arguments override it.
        board: The board's name. It is made if it is new.
        tasks: A task file, a stored set's name, a DataFrame, or a list of rows or of passages.
        agents: The keys of each `[[agents]]` table. A `strategy` may be a function of yours.
        rounds: How many draws of tasks to play.
        notify: Is given each note, such as on tasks that were left out.
        keys: Any other key of a tournament file, such as `endpoint`, `kind` or `budget`.
    """
    given = {"board": board, "tasks": tasks, "agents": agents, "rounds": rounds, **keys}
    tournament, notes = _set_up(file, given, need_keys=True)
    for note in notes:
        notify(note)
    with showing_play() as show:
        play_to_end(tournament, show)
    table = standings(tournament.board, StandingsQuery(tournament.board.weights))
    ranking = Ranking(table, tournament.outcome, [*map(printable, failures_in(tournament))])
    for note in filter(None, [*ranking.failures, ranking.outcome]):
        notify(note)
    try:
        require_finished(tournament)
    except Refused as error:
        unfinished = Unfinished(error)
        unfinished.ranking = ranking
        raise unfinished from None
    return ranking


@workflow
def estimate(file: File | Keys | None = None, **keys: Any) -> Estimate:
    """Return the `calls`, `tokens` and `usd` that `play` is likely to take. Nothing is stored."""
    with transaction.atomic():
        left = left_to_play(_set_up(file, keys, need_keys=False)[0])
        transaction.set_rollback(True)
    return left


def _set_up(file: File | Keys | None, keys: Keys, need_keys: bool) -> tuple[Tournament, list[str]]:
    keys = {name: value for name, value in keys.items() if value is not None}
    path = Path(file).expanduser() if isinstance(file, str | PathLike) else None
    if file is not None and not isinstance(file, str | PathLike):
        keys = {**file, **keys}
    if isinstance(keys.get("agents"), tuple):
        keys["agents"] = list(keys["agents"])
    rows, tasks = None, keys.get("tasks")
    if isinstance(tasks, str | PathLike):  # relative to the caller's folder, and not the file's
        named = Path(tasks).expanduser()
        keys["tasks"] = str(named.absolute()) if named.is_file() else fspath(tasks)
    elif tasks is not None:
        rows, keys["tasks"] = TASK_COLUMNS.rows(records_of(tasks)), "rows"
    spec = TournamentFile.read(path, keys)
    return set_up(spec, path.parent if path else Path.cwd(), need_keys=need_keys, rows=rows)
