"""A board as it stood when one of its tournaments finished."""

from django.db.models import Q

from leaderboard.standings import cache
from leaderboard.standings.loading import Loaded, read
from leaderboard.standings.profiles import profiles
from leaderboard.standings.snapshot import Snapshot
from matches.models import Board, Purpose
from roster.errors import Refused
from roster.models import Agent
from tournaments.models import Tournament


def milestone(board: Board, number: object) -> Tournament:
    """The board's finished tournament with that id."""
    finished = board.tournaments.filter(state=Tournament.State.FINISHED, purpose=Purpose.RATED)
    text = str(number)
    if text.isdecimal() and len(text) < 19:
        for found in finished.filter(id=int(text)).exclude(finished=None):
            return found
    raise Refused(f"as_of must be the id of a finished tournament of {board}, not {text[:30]!r}")


def snapshot(board: Board, tournament: Tournament) -> Snapshot:
    """The board at a tournament's end, less any task withdrawn or tournament made void since."""
    present = cache.snapshot(board)
    return present.earlier.get(tournament.id, lambda: _load(board, tournament))


def _load(board: Board, tournament: Tournament) -> Snapshot:
    """It keeps the scores that the board ranked by then, whatever it has moved to since."""
    version = tournament.scored_by or board.version
    settled, withdrawn = _settled(tournament), board.scored_by(version).withdrawn_tasks()
    results = read(version.id, board.rounds.all(), withdrawn, settled)
    agents, active = profiles(board, results, settled), _retired_later(board, tournament)
    for profile in agents:
        profile["retired"] &= profile["agent_id"] not in active
    return Snapshot(board.id, Loaded(results, {}, withdrawn, version.id), agents)


def _settled(tournament: Tournament) -> Q:
    """The runs that had ended. A missed or imported one has no time but its tournament's."""
    end = tournament.finished
    by_then = Q(finished__lt=end) | Q(finished=end, id__lte=tournament.id)
    ended = Tournament.objects.filter(by_then, board=tournament.board_id)
    return Q(finished__lte=end) | Q(finished=None, job__tournament__in=ended)


def _retired_later(board: Board, tournament: Tournament) -> set[int]:
    """A results file does not say when an agent retired, so there it is after its last run."""
    later = Q(state_since__gt=tournament.finished)
    if board.imported:
        later = Q(scope=board.slug, runs__job__tournament__gte=tournament.id)
    return set(Agent.objects.filter(later, state=Agent.State.RETIRED).values_list("id", flat=True))
