"""Setting up a round robin."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse_lazy
from django.utils import timezone
from pydantic import Field

from matches.boards import require_open
from matches.models import Board, Purpose, Round, Run, restamp
from matches.rounds import draw_rounds, earlier_seasons
from roster import strategies
from roster.agent_settings import AgentSettings
from roster.errors import Refused
from roster.models import RECORDED, Agent
from roster.wording import counted
from tournaments.models import Job, Tournament
from tournaments.scheduling import settling, supply
from tournaments.scheduling.pairings import Lineups, lineups
from tournaments.site import notices

TIME_ALLOWED = timedelta(hours=24)
FURTHEST_START = timedelta(days=366)
MOST_RUNS = 500_000

RoundCount = Annotated[int, Field(ge=1, le=10_000)]
Hours = Annotated[float, Field(gt=0, le=8760)]
Budget = Annotated[float, Field(gt=0, allow_inf_nan=False)]


@transaction.atomic
def schedule(
    board: Board,
    agents: Sequence[Agent],
    rounds: int,
    actor: User | None = None,
    settle: int | None = None,
    contenders_only: bool = True,
    **details: Any,
) -> Tournament:
    """Schedule a round robin on fresh tasks. `details` are those of `new_tournament`."""
    tournament = new_tournament(board, **details)
    add_rounds(tournament, agents, rounds, actor)
    if settle is not None:
        settling.apply(tournament, settle, contenders_only, rounds)
    return tournament


def new_tournament(
    board: Board,
    *,
    name: str = "",
    starts: datetime | None = None,
    time_allowed: timedelta = TIME_ALLOWED,
    **fields: Any,
) -> Tournament:
    """Make a tournament that has no entrants yet. Give it some in the same transaction."""
    require_open(board)
    number = board.tournaments.filter(purpose=Purpose.RATED, catch_up=False).count() + 1
    starts = starts or timezone.now()
    restamp(board.id)
    return board.tournaments.create(
        name=name or f"Tournament {number}", starts=starts, deadline=starts + time_allowed, **fields
    )


def add_rounds(
    tournament: Tournament, agents: Sequence[Agent], rounds: int, actor: User | None = None
) -> None:
    board = tournament.board
    check_field(board, agents, rounds)
    enter(tournament, draw_rounds(board, rounds, tournament.seed), agents)
    size = f"{len(agents)} agents, {counted(rounds, 'round')}"
    tournament.events.create(actor=actor, text=f"Scheduled {tournament} on {board}: {size}.")
    if supply.running_out().filter(id=board.id).exists():
        warning = f"The board {board} is running out of tasks: {board.tasks_left} are left."
        notices.tell_admins(warning, reverse_lazy("task-set", args=[board.task_set.slug]))


@transaction.atomic
def schedule_once(
    key: str, board: Board, agents: Sequence[Agent], rounds: int, **details: Any
) -> Tournament:
    """Schedule one tournament for a key, however often it is sent, as by a double click."""
    board = Board.objects.select_for_update().get(id=board.id)
    if scheduled := board.tournaments.filter(fingerprint=key).first():
        return scheduled
    check_start(details.get("starts"))
    return schedule(board, agents, rounds, seed=secrets.randbits(62), fingerprint=key, **details)


def enter(tournament: Tournament, rounds: Sequence[Round], agents: Sequence[Agent]) -> None:
    """With vision off, an entrant's one run in a round serves all its matches there."""
    board = tournament.board
    tournament.rounds.add(*rounds)
    jobs = jobs_for(tournament, agents)
    if len(agents) < 2 or (board.vision == "off" and board.players_per_match == 2):
        Run.objects.bulk_create(new_run(round_, job) for round_ in rounds for job in jobs)
        return
    schedule = lineups(len(agents), board.players_per_match, len(rounds), tournament.seed)
    for round_, matches in zip(rounds, schedule, strict=True):
        round_.lineups = _seat(round_, jobs, matches, shared=board.vision == "off")
        round_.save(update_fields=["lineups"])


def jobs_for(tournament: Tournament, agents: Sequence[Agent]) -> list[Job]:
    """Return each agent's job, made if it is new and put back in the queue if it was done."""
    own = tournament.jobs.filter(agent__in=agents)
    entered = {job.agent_id: job for job in own.select_for_update().order_by("id")}
    own.filter(state=Job.State.DONE).update(state=Job.State.WAITING, since=timezone.now())
    new = [Job(tournament=tournament, agent=agent) for agent in agents if agent.id not in entered]
    entered |= {job.agent_id: job for job in Job.objects.bulk_create(new)}
    return [entered[agent.id] for agent in agents]


def new_run(round_: Round, job: Job) -> Run:
    return Run(round=round_, job=job, agent_id=job.agent_id, rated=job.tournament.rated)


def _seat(round_: Round, jobs: Sequence[Job], matches: Lineups, *, shared: bool) -> Lineups:
    seats = [
        [(0 if shared else m, entrant) for entrant in match] for m, match in enumerate(matches)
    ]
    runs = {seat: new_run(round_, jobs[seat[1]]) for match in seats for seat in match}
    Run.objects.bulk_create(runs.values())
    return [[runs[seat].id for seat in match] for match in seats]


def pass_seats(earlier: Agent, successor: Agent) -> None:
    """Give a new version the earlier one's place in each tournament that it has not begun.

    A place in a catch-up is not passed on, as the new version may have no right to those rounds.
    """
    ahead = Tournament.objects.filter(state__in=Tournament.LIVE, purpose=Purpose.RATED)
    unbegun = earlier.jobs.filter(tournament__in=ahead.filter(catch_up=False), attempt=0)
    for job in unbegun.select_for_update(of=["self"]).select_related("tournament__board"):
        if not incompatibility(job.tournament.board, successor):
            Job.objects.filter(id=job.id).update(agent=successor)
            job.runs.update(agent=successor)
            text = f"{successor} takes the place of {earlier} in {job.tournament}."
            job.tournament.events.create(text=text)


def eligible(board: Board) -> QuerySet[Agent]:
    """Return the site's approved agents, and those of files on this or an earlier season."""
    wanted, later = Q(scope=""), list[str]()
    for season in [board, *earlier_seasons(board)]:
        if not season.imported:
            replaced = Agent.objects.filter(scope__in=later).values("name")
            wanted |= Q(scope=season.slug) & ~Q(name__in=replaced)
            later = [*later, season.slug]
    approved = Agent.objects.filter(wanted, state=Agent.State.APPROVED)
    return approved.exclude(strategy=RECORDED).order_by("name", "id")


def entrants(board: Board, ids: Collection[int] | None = None) -> list[Agent]:
    """Return the agents that can play by the board's rules: all of them, or those of `ids`."""
    agents = eligible(board).prefetch_related("members__endpoint")
    able = [agent for agent in agents if not incompatibility(board, agent)]
    if ids is None:
        return able
    if strangers := set(ids) - {agent.id for agent in able}:
        raise Refused(f"agents: {min(strangers)} is not an agent that can play on {board}.")
    return [agent for agent in able if agent.id in ids]


def check_start(starts: datetime | None) -> None:
    now = timezone.now()
    if starts and not now < starts < now + FURTHEST_START:
        raise Refused("Choose a time within the coming year.")


def check_field(board: Board, agents: Sequence[Agent], rounds: int) -> None:
    require_open(board)
    if len(agents) < board.players_per_match:
        raise Refused(
            f"A tournament on {board} needs at least {board.players_per_match} agents, "
            f"since that many play in each match."
        )
    check_size(rounds * len(agents) * (1 if board.vision == "off" else len(agents) - 1))
    check_agents(board, agents)


def check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        raise Refused(f"That is {runs:,} runs; the limit is {MOST_RUNS:,}. Play fewer rounds.")


def check_agents(board: Board, agents: Iterable[Agent]) -> None:
    for agent in agents:
        if agent.state != Agent.State.APPROVED:
            raise Refused(f"{agent} cannot play: it is {agent.get_state_display().lower()}.")
        if problem := incompatibility(board, agent):
            raise Refused(problem)


def incompatibility(board: Board, agent: Agent) -> str:
    """Say why the agent cannot play by the board's rules, or nothing if it can."""
    if missing := AgentSettings(**agent.call_settings).missing_placeholder(board.kind):
        return f"The prompt of {agent} needs {missing} for the tasks of the board {board}."
    needed = strategies.build(agent.strategy, agent.options).reviews_needed
    if needed <= board.review_budget:
        return ""
    return (
        f"{agent} needs {counted(needed, 'review')} a task with its options, "
        f"but the board {board} has a review budget of {board.review_budget}."
    )
