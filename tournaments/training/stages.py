"""A stage of training: a stand-in for the team plays the training tasks, unrated."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.db import transaction
from django.utils import timezone

from matches.models import Board, Purpose, Round
from roster.models import Agent, Member
from roster.specs import models_of
from roster.strategies.compete import Compete
from tournaments.models import Tournament
from tournaments.queue import jobs
from tournaments.scheduling.round_robin import enter

TIME_ALLOWED = timedelta(days=7)


@dataclass(frozen=True)
class Stage:
    name: str
    board: Board
    team: Agent
    strategy: Compete
    task_ids: Sequence[int]

    @cached_property
    def fingerprint(self) -> str:
        """Of all that decides its play, so that teams share a stage and a rerun finds it."""
        team = self.team
        facts = (self.task_ids, team.owner_id, models_of(team.team), self.strategy.model_dump())
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()

    def found(self) -> Tournament | None:
        usable = (*Tournament.LIVE, Tournament.State.FINISHED)
        same = self.board.tournaments.filter(fingerprint=self.fingerprint, state__in=usable)
        return same.last()

    @transaction.atomic
    def start(self, budget: float | None) -> Tournament:
        """Its tournament, new or resumed, which pauses once it has spent `budget` dollars."""
        Board.objects.select_for_update().get(id=self.board.id)
        tournament = self.found() or self._schedule()
        tournament.state, tournament.paused = Tournament.State.SCHEDULED, None
        tournament.deadline, tournament.budget = timezone.now() + TIME_ALLOWED, budget
        tournament.save()
        stand_in = tournament.jobs.get().agent
        # Made anew each time, because a key or a price may have changed since.
        stand_in.members.all().delete()
        Member.objects.bulk_create(
            Member(agent=stand_in, endpoint=endpoint, position=position)
            for position, endpoint in enumerate(self.team.team)
        )
        jobs.wake(tournament.jobs.all())
        return tournament

    def _schedule(self) -> Tournament:
        board, ids, size = self.board, list(self.task_ids), self.board.tasks_per_match
        tournament = board.tournaments.create(
            name=self.name,
            purpose=Purpose.TRAINING,
            fingerprint=self.fingerprint,
            deadline=timezone.now(),
        )
        stand_in = Agent.objects.create(
            # No board has such a slug, so no tournament can take it as an entrant.
            scope=f"training:{tournament.id}",
            name=f"{self.team.name[:80]} in training",
            strategy=self.team.strategy,
            options=self.strategy.model_dump(),
            model=self.team.model,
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
