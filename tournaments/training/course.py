"""One team's training, from its estimate to the version that holds what it learnt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import Avg
from django.db.models.functions import Length

from matches.models import Board, Purpose, Task
from roster import submissions
from roster.calls import Usage
from roster.errors import Refused
from roster.models import Agent
from roster.strategies.compete import Compete
from roster.strategies.compete.fitted import Fitted
from roster.strategies.compete.learning import learn_members, learn_modes
from roster.targets import price_of
from roster.versions import Definition, next_version, save_version, versions_of
from tournaments.agents import entries
from tournaments.models import Event, Job, Tournament
from tournaments.scheduling.estimates import ANSWER_TOKENS, INSTRUCTION_TOKENS
from tournaments.training import evidence
from tournaments.training.stages import TrainingStage

MODES = ("competitive", "collaborative")
SHAPES_PROBES = {"max_tokens", "domain", "roles", "specialists", "style"}
"""The options that a probe depends on. Teams that differ only in others share one."""


@dataclass(frozen=True, slots=True)
class Outlay:
    calls: int
    usd: float | None


@dataclass(frozen=True)
class Course:
    board: Board
    team: Agent
    task_ids: Sequence[int]

    @property
    def strategy(self) -> Compete:
        return Compete.model_validate(self.team.options)

    def estimate(self) -> Outlay:
        """Estimate all its stages, as if every routed call went to the dearest member."""
        strategy, team, tasks = self.strategy, self.team.team, len(self.task_ids)
        calls = [tasks * (2 + strategy.specialists if strategy.collaborates else 1)] * len(team)
        if strategy.mode == "auto":
            calls[-1] += tasks * sum(round(self._in(mode).calls_per_task) for mode in MODES)
        sample = Task.objects.filter(id__in=self.task_ids).aggregate(mean=Avg(Length("text")))
        usage = Usage(round(sample["mean"] / 4) + INSTRUCTION_TOKENS, ANSWER_TOKENS)
        prices = [price_of(endpoint) for endpoint in team]
        usd = sum(n * price.dollars(usage) for n, price in zip(calls, prices, strict=True) if price)
        return Outlay(sum(calls), usd if all(prices) else None)

    def train(self, play: Callable[[TrainingStage], Tournament]) -> Fitted:
        """`play` takes a stage to its end."""
        strategy = self.strategy
        probing = Compete(
            probing=True,
            mode="auto" if strategy.collaborates else "single",
            **strategy.model_dump(include=SHAPES_PROBES),
        )
        probed = evidence.probes(play(self._stage("each member", probing)))
        fitted = learn_members(probed, strategy, len(self.team.team))
        if strategy.mode != "auto":
            return fitted
        played = [play(self._stage(f"{mode} mode", self._in(mode, fitted))) for mode in MODES]
        return learn_modes(evidence.duels(*played), self._in("auto", fitted))

    def _in(self, mode: str, fitted: Fitted | None = None) -> Compete:
        return self.strategy.model_copy(update={"mode": mode, "fitted": fitted})

    def _stage(self, trying: str, strategy: Compete) -> TrainingStage:
        name = f"Training {self.team.name[:60]}: {trying}"
        return TrainingStage(name, self.board, self.team, strategy, self.task_ids)


def require_replaceable(team: Agent) -> None:
    newer = versions_of(team).filter(version__gt=team.version)
    if newer.exclude(state=Agent.State.RETIRED).exists():
        raise Refused(f"{team} has a newer version. Approve or retire that one first.")
    unfinished = team.jobs.filter(
        tournament__state__in=Tournament.LIVE, tournament__purpose=Purpose.RATED
    )
    if job := unfinished.exclude(state=Job.State.DONE).first():
        raise Refused(f"{team} is still to finish {job.tournament}. Train it after that.")


@transaction.atomic
def freeze(team: Agent, fitted: Fitted) -> Agent:
    """Make the team's next version, unless it knows all this already."""
    submissions.take_turn()
    team.refresh_from_db()
    if Compete.model_validate(team.options).fitted == fitted:
        return team
    require_replaceable(team)
    if team.state != Agent.State.APPROVED:
        raise Refused(f"{team} is now {team.get_state_display().lower()}.")
    learnt = replace(Definition.of(team), options=team.options | {"fitted": fitted.model_dump()})
    for endpoint in learnt.team:
        if endpoint.owner_id:
            endpoint.pk = None  # a copy, because retiring a version erases its keys
    trained = save_version(next_version(team), learnt)
    entries.retire_earlier(trained, entries.ACTIVE)
    Event.objects.create(text=f"Trained {team} on {fitted.report.tasks} tasks, into {trained}.")
    return trained
