"""Plays stages of training in this process, within one budget."""

from roster.errors import Refused
from roster.models import Agent
from tournaments.models import Job, Tournament
from tournaments.queue import limits
from tournaments.queue.scheduler import finish_tournaments
from tournaments.training.stages import Stage
from tournaments.worker.foreground import watching
from tournaments.worker.loop import work


class Trainer:
    """`budget` is in dollars, over all the stages that it is given, whenever they were paid for."""

    def __init__(self, budget: float | None) -> None:
        self._budget = budget
        self._finished: set[int] = set()

    @property
    def spent(self) -> float:
        return limits.spent(job__tournament__in=self._finished)

    def play(self, stage: Stage) -> Tournament:
        tournament = stage.found()
        if tournament is None or tournament.state != Tournament.State.FINISHED:
            tournament = stage.start(self._dollars_left(stage.team))
            with watching(tournament) as watch:
                work(until=lambda: not watch().playing, tournament_id=tournament.id)
            finish_tournaments()
            _require_finished(tournament)
        stand_in = tournament.jobs.get().agent
        stand_in.move_to(Agent.State.RETIRED, "Its stage of training is over.")
        self._finished.add(tournament.id)
        return tournament

    def _dollars_left(self, team: Agent) -> float | None:
        """An owner's cap holds for training too."""
        bounds = [] if self._budget is None else [self._budget]
        if team.spending_cap is not None:
            bounds.append(team.spending_cap - limits.spent(job__agent=team))
        return min(bounds) - self.spent if bounds else None


def _require_finished(tournament: Tournament) -> None:
    tournament.refresh_from_db()
    job, again = tournament.jobs.get(), "Run this command again to resume."
    if job.state == Job.State.STALLED:
        raise Refused(f"{job.agent} is stalled: {job.detail or job.status}\n{again}")
    if tournament.state == Tournament.State.PAUSED and tournament.budget is not None:
        raise Refused(f"Training has reached its --budget or the team's cap. Raise it. {again}")
    if tournament.state != Tournament.State.FINISHED:
        raise Refused(f"{tournament} is {tournament.state}. {again}")
