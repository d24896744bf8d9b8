"""What an experiment compares and where its runs are kept: all that reading its results needs."""

from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from pydantic import BaseModel, ConfigDict

from matches.cases import Kind
from matches.models import DetectorVersion, Run, RunQuerySet
from matches.scoring import Cost
from roster.strategies.seat import Vision


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Setting(Frozen):
    """One value for each thing that an experiment can vary."""

    kind: Kind
    beta: float
    review_budget: int
    reviews: bool | None
    """None leaves each agent's own `reviews` option as it is."""
    vision: Vision


class Place(Frozen):
    """An agent's runs on one hidden board, one for each trial."""

    board: str
    agent: str


class Condition(Frozen):
    setting: Setting
    matches: list[list[Place]]
    absent: list[str]
    """The agents that need more reviews than the setting allows."""


class Design(Frozen):
    agents: list[str]
    conditions: list[Condition]
    trials: int
    tasks_per_match: int
    seed: int
    alpha: float
    cost: Cost = "mashq"
    detector: str
    second_detector: str
    second_version: str
    earlier_boards: list[str] = []
    """The boards that earlier states of its file played on, which a later one may use again."""

    @property
    def boards(self) -> set[str]:
        return {
            place.board for each in self.conditions for match in each.matches for place in match
        }

    @property
    def detectors(self) -> list[str]:
        return [name for name in (self.detector, self.second_detector) if name]

    def finished_runs(self) -> RunQuerySet:
        """A round is named by its trial's number. Those of a longer, earlier design stay out."""
        trials = [str(number + 1) for number in range(self.trials)]
        runs = Run.objects.filter(round__board__slug__in=self.boards, round__name__in=trials)
        return runs.filter(state=Run.State.DONE)

    def second_scores(self) -> QuerySet[Any]:
        """Return the finished runs that the second detector has scored, with its `measures`."""
        name, _, version = self.second_version.partition(" ")
        versions = DetectorVersion.objects.filter(board=OuterRef("round__board"))
        second = versions.filter(name=name, version=version).values("id")
        return self.finished_runs().scored(Subquery(second))
