"""Plays one run: hands a strategy its desks, meters all that it does, and judges what it hands in.

Everything that a strategy learns is a numbered step of its task. A step that was saved is replayed
instead of being taken again, so a resumed run pays for nothing twice.
"""

import zlib
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np
from pydantic import JsonValue

from matches.cases import Brief, Case, Verdict
from matches.referee.delegation import Delegation, in_groups
from matches.referee.steps import (
    Called,
    HandedIn,
    Looked,
    Noted,
    Returned,
    Revealed,
    Reviewed,
    StepData,
)
from matches.referee.task_result import UNMARKED, TaskResult, total_costs
from matches.scoring import Floats, cost_shares
from matches.tasks.prompts import task_for
from roster.agent_settings import AgentSettings
from roster.calls import Prompt, Reply, Stalled
from roster.prices import Price
from roster.strategies.seat import Ask, Costs, Foul, Rules, Score, Snapshot, Strategy, together

MAX_STEPS = 5000
SUPPORTED = 0.5

Place = tuple[int, int]
"""A step's task position and its number within that task."""


class RunBackend(Protocol):
    """The outside world, as the referee needs it."""

    async def call(
        self, place: Place, member: int, prompt: Prompt, *, optional: bool, overlapped: bool
    ) -> Called:
        """Call an endpoint and save the step."""

    async def judge(self, position: int, case: Case) -> Verdict: ...

    async def save(self, place: Place, step: StepData) -> None: ...

    async def rivals(self, answered: int) -> tuple[Snapshot, ...]:
        """Once they have answered that many tasks, the last that each revealed before then."""

    def answered(self, position: int) -> None:
        """Hear that a task has an answer."""


class Referee:
    """The strategy's seat for one run."""

    def __init__(
        self,
        backend: RunBackend,
        briefs: Sequence[Brief],
        rules: Rules,
        prices: Sequence[Price | None],
        saved: Mapping[Place, StepData],
        settings: AgentSettings | None = None,
    ) -> None:
        self.settings = settings or AgentSettings()
        self.backend = backend
        self.rules = rules
        self.prices = prices
        self.saved = saved
        self.answered = 0
        self.desks = [MeteredDesk(self, position, brief) for position, brief in enumerate(briefs)]

    async def play(self, strategy: Strategy) -> list[TaskResult]:
        await strategy.play(self)
        return [desk.outcome for desk in self.desks]

    @cached_property
    def saved_by_task(self) -> Mapping[int, dict[int, StepData]]:
        steps: dict[int, dict[int, StepData]] = defaultdict(dict)
        for (position, number), step in sorted(self.saved.items()):
            steps[position][number] = step
        return steps

    def snapshot(self) -> Snapshot:
        shown = [max(desk.shown) for desk in self.desks if desk.shown]
        costs = total_costs(desk.outcome for desk in self.desks)
        return Snapshot(self.answered, sum(shown) / len(shown) if shown else None, costs)

    def penalties(self, totals: Floats) -> Floats:
        return np.asarray(cost_shares(totals).sum(axis=-1))

    def revealed(self) -> Snapshot:
        whole, vision = self.snapshot(), self.rules.vision
        mean_h = None if vision == "progress" else whole.mean_h
        return Snapshot(whole.answered, mean_h, whole.costs if vision == "full" else None)


class MeteredDesk:
    def __init__(self, referee: Referee, position: int, brief: Brief) -> None:
        task = task_for(brief)
        own = referee.settings.task_prompt(task.prompt, task.passage, task.question)
        self.task = replace(task, prompt=own)
        self.outcome = TaskResult()
        self.shown: list[float] = []
        self.scores_left = referee.rules.review_budget + 1
        self._referee = referee
        self._backend = referee.backend
        self._vision = referee.rules.vision != "off"
        self._position = position
        self._brief = brief
        self._steps = 0
        self._handed_in = False
        self._verdicts: dict[Case, Verdict] = {}

    @property
    def costs(self) -> Costs:
        return total_costs([self.outcome])

    @property
    def dollars(self) -> float | None:
        return self.outcome.usd

    def as_sent(self, prompt: Prompt) -> Prompt:
        return self._referee.settings.applied_to(prompt)

    async def ask(self, prompt: Prompt, member: int = 0, *, optional: bool = False) -> Reply:
        step = await self._call(self._next_place(), prompt, member, optional, overlapped=False)
        self.outcome.charge([step])
        return step.reply

    async def ask_together(
        self, asks: Sequence[tuple[Prompt, int]], *, optional: bool = False
    ) -> list[Reply]:
        places = [self._next_place() for _ in asks]
        steps = await together(
            self._call(place, *ask, optional, overlapped=place != places[0])
            for place, ask in zip(places, asks, strict=True)
        )
        self.outcome.charge(steps)
        return [step.reply for step in steps]

    async def ask_any(self, prompt: Prompt, members: Sequence[int]) -> tuple[int, Reply]:
        step = await self._call_any(self._next_place(), prompt, members)
        self.outcome.charge([step])
        return step.member, step.reply

    async def delegate(self, code: Callable[[Ask], Awaitable[Reply]]) -> Reply:
        saved = self._referee.saved_by_task[self._position]
        ahead = {number: step for number, step in saved.items() if number >= self._steps}
        calls = {number: step for number, step in ahead.items() if isinstance(step, Called)}
        ends = ((number, step) for number, step in ahead.items() if isinstance(step, Returned))
        number, returned = next(ends, (max(ahead, default=self._steps - 1), None))
        self._steps = number + 1
        if returned is None:
            delegation = Delegation(self._delegated_call, calls)
            returned = await delegation.run(code, self._referee.rules.call_seconds)
            calls |= delegation.used
            await self._backend.save(self._next_place(), returned)
        for group in in_groups({number: calls[number] for number in returned.calls}):
            self.outcome.charge(group)
        self.outcome.seconds += returned.seconds
        return Reply.without_call(returned.text, returned.failure)

    async def _delegated_call(self, prompt: Prompt, overlapped: bool) -> tuple[int, Called]:
        place = self._next_place()
        return place[1], await self._call(place, prompt, 0, False, overlapped)

    async def score(self, draft: Reply) -> Score:
        budget = self._referee.rules.review_budget
        if not self.scores_left:
            raise Foul(f"a task may be reviewed {budget} times")
        self.scores_left -= 1
        self.outcome.reviews = budget - self.scores_left
        place = self._next_place()
        step = self._referee.saved.get(place)
        if step is None:
            verdict = await self._judge(draft, self._brief.without_key())
            step = Reviewed(draft.text, verdict)
            await self._backend.save(place, step)
        assert isinstance(step, Reviewed)
        self.shown.append(step.verdict.h)
        if self._vision and self.outcome.reviews:
            await self._record(Revealed(self._referee.revealed()))
        doubted = (claim.span for claim in step.verdict.claims if claim.support < SUPPORTED)
        return Score(step.verdict.h, step.verdict.reason, tuple(step.text[a:b] for a, b in doubted))

    async def hand_in(self, draft: Reply) -> None:
        if not self._handed_in:
            self._handed_in = True
            self._referee.answered += 1
        place = self._next_place()
        step = self._referee.saved.get(place)
        if step is None or (isinstance(step, HandedIn) and step.verdict.reason == UNMARKED):
            step = HandedIn(await self._judge(draft, self._brief), self._referee.answered)
            await self._backend.save(place, step)
        assert isinstance(step, HandedIn)
        self.outcome.text, self.outcome.verdict = draft.text, step.verdict
        self.outcome.failure = draft.failure
        self._backend.answered(self._position)

    async def note(self, decision: str, reason: str, **details: JsonValue) -> Mapping[str, object]:
        step = await self._record(Noted(decision, reason, details))
        assert isinstance(step, Noted)
        return step.details

    async def look(self) -> tuple[Snapshot, ...]:
        if not self._vision:
            return ()
        place = self._next_place()
        step = self._referee.saved.get(place)
        if step is None:
            step = Looked(await self._backend.rivals(self._referee.answered))
            await self._backend.save(place, step)
        assert isinstance(step, Looked)
        return step.snapshots

    async def _call(
        self, place: Place, prompt: Prompt, member: int, optional: bool, overlapped: bool
    ) -> Called:
        step = self._referee.saved.get(place)
        if step is None:
            prompt = self.as_sent(prompt)
            if prompt.temperature or prompt.parameters:
                seed = zlib.crc32(self.task.prompt.encode(), place[1] + prompt.seed)
                prompt = replace(prompt, seed=seed)
            step = await self._backend.call(
                place, member, prompt, optional=optional, overlapped=overlapped
            )
        assert isinstance(step, Called)
        return step

    async def _call_any(self, place: Place, prompt: Prompt, members: Sequence[int]) -> Called:
        """A stalled call saves no step, so a resumed run tries every member again."""
        for member in members[:-1]:
            with suppress(Stalled):
                return await self._call(place, prompt, member, False, overlapped=False)
        return await self._call(place, prompt, members[-1], False, overlapped=False)

    async def _record(self, step: StepData) -> StepData:
        if (place := self._next_place()) not in self._referee.saved:
            await self._backend.save(place, step)
        return self._referee.saved.get(place, step)

    async def _judge(self, draft: Reply, brief: Brief) -> Verdict:
        if draft.failure:
            return Verdict(0.0, draft.failure)
        case = Case(brief, draft.text)
        if case not in self._verdicts:
            self._verdicts[case] = await self._backend.judge(self._position, case)
        return self._verdicts[case]

    def _next_place(self) -> Place:
        if self._steps >= MAX_STEPS:
            raise Foul(f"a task may take {MAX_STEPS} steps")
        self._steps += 1
        return self._position, self._steps - 1
