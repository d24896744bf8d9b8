"""Setting up a round robin."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from matches.boards import require_open
from matches.models import Board, Round, Run, restamp
from matches.rounds import draw_rounds
from roster import strategies
from roster.errors import Refused
from roster.models import Agent
from tournaments.models import Job, Tournament

TIME_ALLOWED = timedelta(hours=24)


@transaction.atomic
def schedule(
    board: Board,
    agents: Sequence[Agent],
    rounds: int,
    *,
    seed: int,
    name: str = "",
    starts: datetime | None = None,
    time_allowed: timedelta = TIME_ALLOWED,
    **details: Any,
) -> Tournament:
    """Draw the rounds and give each entrant one run in each, which serves all its matches."""
    require_open(board)
    if len(agents) < 2:
        raise Refused("A tournament needs at least two agents.")
    for agent in agents:
        check_entrant(board, agent)
    drawn = draw_rounds(board, rounds, seed)
    starts = starts or timezone.now()
    tournament = Tournament.objects.create(
        board=board,
        name=name or f"Tournament {board.tournaments.filter(practice=False).count() + 1}",
        seed=seed,
        starts=starts,
        deadline=starts + time_allowed,
        **details,
    )
    enter(tournament, drawn, agents)
    restamp(board.id)
    return tournament


def enter(tournament: Tournament, rounds: Sequence[Round], agents: Sequence[Agent]) -> None:
    tournament.rounds.add(*rounds)
    Run.objects.bulk_create(Run(round=round_, agent=agent) for round_ in rounds for agent in agents)
    Job.objects.bulk_create(Job(tournament=tournament, agent=agent) for agent in agents)


def check_entrant(board: Board, agent: Agent) -> None:
    if agent.state != Agent.State.APPROVED:
        raise Refused(f"{agent} cannot play: it is {agent.get_state_display().lower()}.")
    needed = strategies.build(agent.strategy, agent.options).reviews_needed
    if needed > board.review_budget:
        raise Refused(
            f"{agent} needs {needed} reviews a task with its options {agent.options}, "
            f"but the review_budget of the board {board} is {board.review_budget}."
        )
