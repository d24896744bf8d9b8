"""An experiment file: a tournament file with trials for rounds, and settings to vary."""

from itertools import product
from math import prod
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from matches.detector_versions import DetectorSpec
from roster.errors import describe
from roster.specs import Spec
from tournaments.experiments.design import Setting
from tournaments.files.reader import RULES, BoardRules, PlayFile
from tournaments.scheduling.round_robin import RoundCount

MOST_SETTINGS = 200
MOST_AGENTS = 40
Values = Annotated[list[Any], Field(min_length=1)]


class Grid(Spec):
    """Every combination of these values is a setting. `BoardRules` checks each as a board's own."""

    kind: Values | None = None
    beta: Values | None = None
    review_budget: Values | None = None
    reviews: Annotated[list[bool], Field(min_length=1)] | None = None
    vision: Values | None = None

    def changes(self) -> list[dict[str, Any]]:
        values = self.model_dump(exclude_none=True)
        if prod(map(len, values.values())) > MOST_SETTINGS:
            raise ValueError(f"vary: the limit is {MOST_SETTINGS} settings")
        return [dict(zip(values, each, strict=True)) for each in product(*values.values())]


class ExperimentFile(PlayFile):
    board: str = Field(alias="experiment")
    rounds: RoundCount = Field(alias="trials")
    second_detector: str = ""
    trained_on: str = ""
    vary: list[Grid] = Field(default=[Grid()], min_length=1, max_length=MOST_SETTINGS)

    @field_validator("vary", mode="before")
    @classmethod
    def _one_or_more(cls, vary: object) -> object:
        return [vary] if isinstance(vary, dict) else vary

    @model_validator(mode="after")
    def _playable(self) -> Self:
        if not self.players_per_match <= len(self.agents) <= MOST_AGENTS:
            raise ValueError(f"agents: list from {self.players_per_match} to {MOST_AGENTS}")
        if self.second_detector == self.detector:
            raise ValueError("second_detector: name one that the agents do not see")
        settings = self.settings()
        if len(settings) > MOST_SETTINGS:
            raise ValueError(f"vary: the limit is {MOST_SETTINGS} settings")
        switched = any(setting.reviews is not None for setting in settings)
        if switched and not any("reviews" in agent.options for agent in self.agents):
            raise ValueError("vary.reviews: no agent's strategy has the option `reviews`")
        return self

    def settings(self) -> list[Setting]:
        found = (
            self._setting(change, f"vary[{number}]")
            for number, grid in enumerate(self.vary, 1)
            for change in grid.changes()
        )
        return list(dict.fromkeys(found))

    def _setting(self, change: dict[str, Any], where: str) -> Setting:
        reviews = change.pop("reviews", None)
        try:
            rules = BoardRules.model_validate(self.model_dump(include=RULES) | change)
        except ValidationError as error:
            raise ValueError(describe(error, where)) from None
        if reviews and all(agent.options.get("reviews", True) for agent in self.agents):
            reviews = None  # the same setting as one that leaves the option alone
        return Setting(reviews=reviews, **rules.model_dump())

    def choice(self, detector: str) -> DetectorSpec:
        """`judge` and `rubric` belong to the first detector, unless the second is the judge."""
        if detector != ("judge" if self.second_detector == "judge" else self.detector):
            return DetectorSpec(detector)
        judge = self.judge.endpoint() if self.judge else None
        return DetectorSpec(detector, judge, self.detector_options)
