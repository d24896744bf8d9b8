"""Works out the least that must be played to compare the agents under every setting."""

import random
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

from roster import strategies
from roster.errors import Refused
from roster.specs import AgentSpec
from roster.versions import Definition
from tournaments.experiments.design import Condition, Place, Setting
from tournaments.experiments.file import ExperimentFile
from tournaments.files.reader import BoardRules
from tournaments.scheduling.pairings import lineups
from tournaments.scheduling.round_robin import MOST_RUNS


@dataclass(frozen=True, slots=True)
class Stage:
    """One agent playing every trial on a hidden board; with vision, one match's agents."""

    rules: BoardRules
    agents: list[AgentSpec]

    @property
    def identity(self) -> Hashable:
        return stage_identity(self.rules, {agent.name: agent.definition for agent in self.agents})


def stage_identity(rules: BoardRules, agents: Mapping[str, Definition]) -> Hashable:
    """Two stages with the same identity play the same tasks alike, so they share a board."""
    return tuple(rules), frozenset((name, each.identity) for name, each in agents.items())


class Plan:
    """`slug_for(stage)` names the board that a stage is to play on."""

    def __init__(self, spec: ExperimentFile, slug_for: Callable[[Stage], str]) -> None:
        self._spec = spec
        self._slug_for = slug_for
        self._slugs: dict[Hashable, str] = {}
        self._runs = 0
        self.stages: dict[str, Stage] = {}
        """By the slug of the board."""
        self.conditions = [self._condition(setting) for setting in spec.settings()]

    def _condition(self, setting: Setting) -> Condition:
        spec = self._spec
        agents = [_under(setting, agent) for agent in spec.agents]
        absent = [a.name for a in agents if _reviews_needed(a) > setting.review_budget]
        field = [agent for agent in agents if agent.name not in absent]
        if len(field) < spec.players_per_match:
            raise Refused(
                f"review_budget: {setting.review_budget} is too few for {', '.join(absent)}, "
                f"which leaves no match to play."
            )
        [meetings] = lineups(len(field), spec.players_per_match, 1, spec.seed)
        matches = [self._match(setting, [field[i] for i in lineup]) for lineup in meetings]
        return Condition(setting=setting, matches=matches, absent=absent)

    def _match(self, setting: Setting, agents: list[AgentSpec]) -> list[Place]:
        if setting.vision != "off" and _heeded_by(agents):
            return self._places(setting, agents)
        alone = setting.model_copy(update={"vision": "off"})
        return [place for agent in agents for place in self._places(alone, [agent])]

    def _places(self, setting: Setting, agents: list[AgentSpec]) -> list[Place]:
        stage = Stage(self._rules(setting, agents), agents)
        slug = self._slugs.get(identity := stage.identity)
        if slug is None:
            slug = self._slugs[identity] = self._slug_for(stage)
            self.stages[slug] = stage
            self._runs += len(agents) * self._spec.rounds
        if self._runs > MOST_RUNS:
            raise Refused(f"That is over {MOST_RUNS:,} runs. Play fewer trials, or vary less.")
        return [Place(board=slug, agent=agent.name) for agent in agents]

    def _rules(self, setting: Setting, agents: list[AgentSpec]) -> BoardRules:
        keys = self._spec.model_dump(include={"detector", "tasks_per_match", "call_seconds"})
        if not _heeded_by(agents):
            return BoardRules(kind=setting.kind, review_budget=_reviews_needed(agents[0]), **keys)
        keys |= setting.model_dump(exclude={"reviews"})
        return BoardRules(alpha=self._spec.alpha, players_per_match=max(2, len(agents)), **keys)


def _under(setting: Setting, agent: AgentSpec) -> AgentSpec:
    if setting.reviews is None or "reviews" not in agent.options:
        return agent
    return agent.model_copy(update={"options": agent.options | {"reviews": setting.reviews}})


def _heeded_by(agents: list[AgentSpec]) -> bool:
    return any(strategies.build(agent.strategy, agent.options).reads_rules for agent in agents)


def _reviews_needed(agent: AgentSpec) -> int:
    return strategies.build(agent.strategy, agent.options).reviews_needed


def deal(pool: Sequence[int], trials: int, size: int, seed: int) -> list[list[int]]:
    """Deal each trial's tasks. None comes again until all have come, and never twice in a trial.

    More trials only add to the end, so an experiment can be extended.
    """
    rng, deck, hands = random.Random(seed), list[int](), []
    for _ in range(trials):
        if len(deck) < size:
            deck += sorted(rng.sample(pool, len(pool)), key=set(deck).__contains__)
        hands.append(deck[:size])
        del deck[:size]
    return hands
