"""Who may see a board, a tournament or a match, and who may read its tasks and answers."""

from typing import Literal

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from leaderboard.analysis.detectors import with_scores
from leaderboard.standings import cache
from leaderboard.standings.profiles import Profile
from matches.models import Answer, Board, Purpose, Round, Run
from roster.errors import Refused
from tournaments.models import Tournament
from tournaments.web import tokens


def is_admin(request: HttpRequest) -> bool:
    """Whether an admin asks, by a session or by an API token."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    user = tokens.owner_of(token) if scheme.lower() == "bearer" else None
    return bool((user or request.user).is_staff)


def boards_for(request: HttpRequest) -> QuerySet[Board]:
    """A hidden board exists only for admins."""
    boards = Board.objects.select_related("task_set", "ranked_by__judge")
    return boards if is_admin(request) else boards.filter(hidden=False)


def tournaments_for(request: HttpRequest) -> QuerySet[Tournament]:
    rated = Tournament.objects.filter(purpose=Purpose.RATED).select_related(
        "board__task_set", "board__ranked_by__judge"
    )
    return rated if is_admin(request) else rated.filter(board__hidden=False)


def board_or_404(request: HttpRequest, slug: str) -> Board:
    return as_asked(request, get_object_or_404(boards_for(request), slug=slug))


def as_asked(request: HttpRequest, board: Board) -> Board:
    """Return the board with the scores that the parameter `scores` names, if it holds them."""
    try:
        return with_scores(board, request.GET.get("scores", ""))
    except Refused:
        raise Http404 from None


def profile_or_404(board: Board, agent_id: int) -> Profile:
    """Return the figures of an agent that has played on the board."""
    snapshot = cache.snapshot(board)
    if agent_id not in snapshot.index:
        raise Http404
    return snapshot.profile(agent_id)


def runs_of_match(request: HttpRequest, ids: list[int]) -> list[Run]:
    """The runs in the order asked for, with their scores, if they are all of one rated match."""
    round_ = get_object_or_404(Round, runs=ids[0], purpose=Purpose.RATED)
    round_.board = as_asked(request, get_object_or_404(boards_for(request), id=round_.board_id))
    finished = round_.runs.scored(round_.board.ranked_by_id).filter(state=Run.State.DONE)
    found = finished.select_related("agent").in_bulk(ids)
    runs = [found[id_] for id_ in ids if id_ in found]
    lineups = round_.lineups
    met = len(ids) == 2 if lineups is None else set(ids) in map(set, lineups)
    if met and len({run.agent_id for run in runs}) == len(ids):
        return runs
    raise Http404


def answer_or_404(request: HttpRequest, answer_id: int, own: User | None = None) -> Answer:
    """Find an answer of a rated round, with its H in force.

    With `own`, it must be an answer of that user's agent, and one that the user may read.
    """
    round_ = get_object_or_404(Round, runs__answers=answer_id, purpose=Purpose.RATED)
    round_.board = get_object_or_404(boards_for(request), id=round_.board_id)
    found: Answer = get_object_or_404(round_.board.answers(), id=answer_id)
    found.run.round = round_
    if own and (found.run.agent.owner != own or why_withheld(round_, admin=own.is_staff)):
        raise Http404
    return found


def why_withheld(round_: Round, *, admin: bool = False) -> Literal["private", "in-play"] | None:
    """Why the round's passages, questions and answers may not be shown, or None if they may.

    Every page, route and export that shows such a text asks here first.
    """
    if admin:
        return None
    if not round_.board.task_set.public:
        return "private"
    return None if round_.over else "in-play"
