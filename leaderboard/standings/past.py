"""A board as it stood when one of its tournaments finished."""

from datetime import datetime
from itertools import chain
from typing import NamedTuple

from django.db.models import Q

from leaderboard.ratings.results import Ints
from leaderboard.standings import cache
from leaderboard.standings.loading import Loaded, read
from leaderboard.standings.profiles import entrants
from leaderboard.standings.snapshot import BoardSnapshot
from matches.models import Board, Purpose, Ruling, Run, Task
from matches.scoring import Cost
from roster.errors import Refused
from roster.models import Agent
from tournaments.models import Tournament


class Correction(NamedTuple):
    at: datetime
    what: str


def milestone(board: Board, number: object) -> Tournament:
    """The board's finished tournament with that id. Its link outlives its being made void."""
    ended = (Tournament.State.FINISHED, Tournament.State.VOID)
    finished = board.tournaments.filter(state__in=ended, purpose=Purpose.RATED)
    text = str(number)
    if text.isdecimal() and len(text) < 19:
        for found in finished.filter(id=int(text)).exclude(finished=None):
            return found
    raise Refused(f"as_of must be the id of a finished tournament of {board}, not {text[:30]!r}")


def snapshot(board: Board, tournament: Tournament, cost: Cost | None = None) -> BoardSnapshot:
    """The board at a tournament's end, with the corrections that were made since."""
    present = cache.snapshot(board, cost)
    return present.earlier.get(
        tournament.id, lambda: _load(board, tournament, present.results.cost)
    )


def corrections(snapshot: BoardSnapshot, tournament: Tournament) -> list[Correction]:
    """What has changed the standings at a tournament's end since that end, oldest first."""
    return snapshot.kept.get(
        "corrections", lambda: _corrections(tournament, snapshot.results.runs.id)
    )


def _corrections(tournament: Tournament, counted: Ints) -> list[Correction]:
    board, end = tournament.board, tournament.finished
    runs = Run.objects.filter(_settled(tournament), round__board=board, state=Run.State.DONE)
    voided = board.tournaments.filter(voided__gt=end, id__in=runs.values("job__tournament"))
    found = [Correction(each.voided, f"{each} was made void") for each in voided if each.voided]
    tasks = Task.objects.filter(task_set=board.task_set_id, corrected__gt=end)
    if changed := list(tasks.values_list("id", "corrected", "withdrawn")):
        rounds = board.rounds.filter(id__in=runs.values("round"))
        played = set(chain.from_iterable(rounds.values_list("task_ids", flat=True)))
        # A task's name may be private.
        found += [
            Correction(at, f"A task was {'withdrawn' if withdrawn else 'restored'}")
            for id_, at, withdrawn in changed
            if at and id_ in played
        ]
    rulings = Ruling.objects.filter(dispute__board=board, at__gt=end)
    changes = rulings.exclude(kind=Ruling.Kind.DISMISSED).select_related(
        "dispute__answer__run__agent"
    )
    found += [
        Correction(each.at, f"{each.summary} for an answer of {each.dispute.answer.run.agent}")
        for each in changes
        if each.dispute.answer.run_id in counted
    ]
    return sorted(found)


def _load(board: Board, tournament: Tournament, cost: Cost) -> BoardSnapshot:
    """The snapshot keeps the scores that the board ranked by then, whatever it has moved to."""
    then = board.scored_by(tournament.scored_by or board.version)
    settled, withdrawn = _settled(tournament), then.withdrawn_tasks()
    results = read(then.ranked_by_id, board.rounds.all(), withdrawn, cost, settled)
    agents, active = entrants(board, results, settled), _retired_later(board, tournament)
    for profile in agents.profiles:
        profile["retired"] &= profile["agent_id"] not in active
    return BoardSnapshot(then, Loaded(results, {}, withdrawn, then.ranked_by_id), agents)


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
