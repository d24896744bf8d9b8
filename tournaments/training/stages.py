"""A stage of training: a stand-in for the team plays the training tasks, unrated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from matches.models import Board, Purpose, Round
from roster.errors import Refused
from roster.models import Agent
from roster.strategies.compete import Compete
from roster.versions import Definition, save_version
from tournaments.models import Job, Tournament
from tournaments.queue import limits
from tournaments.scheduling import controls
from tournaments.scheduling.round_robin import enter
from tournaments.worker.foreground import AGAIN, Show, play_to_end, require_finished, stalls

TIME_ALLOWED = timedelta(days=7)


@dataclass(frozen=True)
class TrainingStage:
    name: str
    board: Board
    team: Agent
    strategy: Compete
    task_ids: Sequence[int]

    @property
    def definition(self) -> Definition:
        return replace(Definition.of(self.team), options=self.strategy.model_dump())

    def found(self) -> Tournament | None:
        """Find where this stage has played, so that a rerun and other teams pay nothing for it."""
        usable = self.board.tournaments.filter(
            purpose=Purpose.TRAINING, state__in=(*Tournament.LIVE, Tournament.State.FINISHED)
        )
        played = Job.objects.filter(tournament__in=usable)
        return next((job.tournament for job in played.order_by("-id") if self._same(job)), None)

    def _same(self, job: Job) -> bool:
        stored, hands = Definition.of(job.agent), job.tournament.rounds.order_by("id")
        return (
            stored.identity == self.definition.identity
            and stored.team[0].owner_id == self.team.owner_id
            and [task for hand in hands for task in hand.task_ids] == list(self.task_ids)
        )

    @transaction.atomic
    def start(self, budget: float | None) -> Tournament:
        """Schedule or resume its tournament, which pauses once it has spent `budget` dollars."""
        Board.objects.select_for_update().get(id=self.board.id)
        tournament = self.found() or self._schedule()
        # Stored again each time, because a key or a price may have changed since.
        save_version(tournament.jobs.get().agent, self.definition)
        controls.restart(tournament, TIME_ALLOWED, budget)
        return tournament

    def _schedule(self) -> Tournament:
        board, ids, size = self.board, list(self.task_ids), self.board.tasks_per_match
        tournament = board.tournaments.create(
            name=self.name, purpose=Purpose.TRAINING, deadline=timezone.now()
        )
        stand_in = Agent.objects.create(
            # No board has such a slug, so no tournament can take it as an entrant.
            scope=f"training:{tournament.id}",
            name=f"{self.team.name[:80]} in training",
            metered=self.team.metered,
            state=Agent.State.DRAFT,
        )
        rounds = Round.objects.bulk_create(
            Round(
                board=board, name="training", task_ids=ids[i : i + size], purpose=Purpose.TRAINING
            )
            for i in range(0, len(ids), size)
        )
        enter(tournament, rounds, [stand_in])
        return tournament


class Trainer:
    """Plays stages in this process. `budget` is for all of them, whenever they were paid for."""

    def __init__(self, budget: float | None, show: Show) -> None:
        self._budget, self._show = budget, show
        self._finished: set[int] = set()

    @property
    def spent(self) -> float:
        return limits.spent(job__tournament__in=self._finished)

    def play(self, stage: TrainingStage) -> Tournament:
        tournament = stage.found()
        if tournament is None or tournament.state != Tournament.State.FINISHED:
            tournament = stage.start(self._dollars_left(stage.team))
            play_to_end(tournament, self._show)
            if tournament.state == Tournament.State.PAUSED and not stalls(tournament):
                raise Refused(
                    f"Training has reached its --budget or the team's cap. Raise it. {AGAIN}"
                )
            require_finished(tournament)
        stand_in = tournament.jobs.get().agent
        stand_in.move_to(Agent.State.RETIRED, "Its stage of training is over.")
        self._finished.add(tournament.id)
        return tournament

    def _dollars_left(self, team: Agent) -> float | None:
        """An owner's cap holds for training too."""
        bounds = [] if self._budget is None else [self._budget]
        if team.spending_cap is not None:
            bounds.append(team.spending_cap - limits.spent_by(team.id))
        return min(bounds) - self.spent if bounds else None
