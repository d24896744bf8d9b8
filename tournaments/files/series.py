"""What is left to play of a tournament file, which may have been played and changed before.

A file's `name` and `seed` identify it on its board. Each time that it asks for more than has been
played, the rest joins its live tournament, or else a new one. Together they are its series.
"""

import hashlib
from collections.abc import Sequence

from django.db.models import Min, Q
from django.db.models.functions import Now
from pydantic import Field

from matches.boards import require_open
from matches.models import Board, Purpose, Round, Run
from roster.models import RECORDED, Agent
from tournaments.files.reader import PlayFile
from tournaments.models import Job, Tournament
from tournaments.queue.scheduler import end_runs, give_up
from tournaments.scheduling import catch_up, controls, round_robin, settling

UNFINISHED = (Run.State.MISSED, Run.State.DROPPED)
ENTERED = Q(rated=True) & ~Q(state=Run.State.DROPPED)


class SeriesFile(PlayFile):
    settle: int | None = Field(default=None, ge=1, lt=1000)
    contenders_only: bool = True


def bring_up_to_date(spec: SeriesFile, board: Board, agents: Sequence[Agent]) -> Tournament:
    """Return the tournament that plays what the file lacks, or its last if it lacks nothing."""
    fingerprint = _fingerprint(spec, board, agents)
    series = list(
        board.tournaments.filter(fingerprint=fingerprint)
        .exclude(state=Tournament.State.VOID)
        .order_by("id")
    )
    active = [agent for agent in agents if agent.state != Agent.State.RETIRED]
    rounds, lacking = _gaps(spec, board, active, series)
    # Recorded answers often use up a board's tasks, so their rounds count as the file's.
    further = max(spec.rounds - len(rounds) - _recorded_rounds(board), 0)
    tournament = next((each for each in series[::-1] if each.state in Tournament.LIVE), None)
    if tournament:
        require_open(board)
        round_robin.check_agents(board, active)
        _drop_unwanted(tournament, agents, rounds[spec.rounds :])
    elif (further or lacking) and not _stopped_early(spec, active, series):
        name = spec.name if further else catch_up.name_for(list(lacking))
        tournament = round_robin.new_tournament(
            board, name=name, seed=spec.seed, fingerprint=fingerprint
        )
    else:
        series = series or list(board.tournaments.filter(purpose=Purpose.RATED))
        return max(series, key=lambda each: (each.state == Tournament.State.FINISHED, each.id))
    if lacking:
        catch_up.add_runs(tournament, lacking)
    if further:
        round_robin.add_rounds(tournament, agents, further)
    if spec.settle:  # its rule weighs the whole field over the whole series
        tournament.rounds.add(*rounds[: spec.rounds])
        round_robin.jobs_for(tournament, active)
    if spec.settle or tournament.settle:
        settling.apply(tournament, spec.settle, spec.contenders_only, spec.rounds)
    controls.restart(tournament, spec.time_allowed, spec.budget)
    return tournament


def _recorded_rounds(board: Board) -> int:
    """Count the rounds that an import of recorded answers made."""
    imports = board.tournaments.filter(jobs__agent__strategy=RECORDED).values("id")
    return board.rounds.annotate(drawer=Min("tournaments")).filter(drawer__in=imports).count()


def _stopped_early(spec: SeriesFile, agents: Sequence[Agent], series: list[Tournament]) -> bool:
    """What the stopping rule left unplayed stays so, as long as the file asks for nothing new."""
    if not (spec.settle and series and (last := series[-1]).state == Tournament.State.FINISHED):
        return False
    rule = (last.settle, last.contenders_only, last.most_rounds)
    whole = last.jobs.filter(agent__in=agents).exclude(runs__state__in=UNFINISHED)
    return rule == (spec.settle, spec.contenders_only, spec.rounds) and whole.count() == len(agents)


def _fingerprint(spec: SeriesFile, board: Board, agents: Sequence[Agent]) -> str:
    def digest(*facts: object) -> str:
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    # Release 0.1.0 could store several files of one name and seed. The earlier keep their own.
    exact = digest(sorted(agent.id for agent in agents), spec.rounds, spec.seed, spec.name)
    stored = board.tournaments.filter(fingerprint=exact).exists()
    return exact if stored else digest(spec.seed, spec.name)


def _gaps(
    spec: SeriesFile, board: Board, agents: Sequence[Agent], series: list[Tournament]
) -> tuple[list[Round], dict[Agent, list[Round]]]:
    """Return the rounds that the series has drawn, and the earlier rounds that each agent lacks.

    An agent that is new to the series plays all the board's rounds. Any other plays only what it
    missed of the series, so that adding an agent calls nobody else.
    """
    drawn = board.rounds.annotate(drawer=Min("tournaments")).filter(
        drawer__in=[t.id for t in series]
    )
    rounds: list[Round] = list(drawn.defer("lineups").order_by("id"))
    entered = catch_up.rounds_held(board, agents, ENTERED)
    if board.vision != "off":  # nobody catches up, so a round serves only the agents that met in it
        return [r for r in rounds if all(r.id in entered[agent.id] for agent in agents)], {}
    held = catch_up.rounds_held(board, agents)
    wanted = {a: {r for r in rounds[: spec.rounds] if r.id not in held[a.id]} for a in agents}
    own = {round_.id for round_ in rounds}
    begun = own or _recorded_rounds(board)
    newcomers = [agent for agent in agents if begun and own.isdisjoint(entered[agent.id])]
    for backlog in [] if spec.settle else catch_up.backlogs(board, newcomers):
        wanted[backlog.agent] |= {round_ for round_ in backlog.rounds if round_.id not in own}
    return rounds, {a: sorted(each, key=lambda r: r.id) for a, each in wanted.items() if each}


def _drop_unwanted(tournament: Tournament, agents: Sequence[Agent], surplus: list[Round]) -> None:
    """Nothing more is paid for an agent that has left the file, or for rounds past its `rounds`."""
    open_runs = Run.objects.filter(job__tournament=tournament, state=Run.State.OPEN)
    end_runs(tournament.board_id, open_runs.filter(round__in=surplus), Run.State.DROPPED)
    left = tournament.jobs.exclude(agent__in=agents).exclude(state=Job.State.DONE)
    for job in left.exclude(state=Job.State.RUNNING, lease_ends__gt=Now()):
        give_up(job, Run.State.DROPPED)
