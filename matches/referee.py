"""Plays one run: hands a strategy its desks, meters all that it does, and judges what it hands in.

Everything that a strategy learns is a numbered step of its task. A step that was saved is replayed
instead of being taken again, so a resumed run pays for nothing twice.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from matches.cases import Brief, Case, Verdict
from matches.prompts import prompt_for
from matches.steps import Called, Reviewed, StepData
from roster.calls import Prompt, Reply
from roster.strategies.seat import Score, Strategy

MAX_STEPS = 200
SUPPORTED = 0.5

Place = tuple[int, int]
"""A step's task position and its number within that task."""


class Court(Protocol):
    """The outside world, as the referee needs it."""

    async def call(self, place: Place, member: int, prompt: Prompt) -> Called:
        """Call an endpoint and save the step."""

    async def judge(self, case: Case) -> Verdict: ...

    async def save(self, place: Place, step: StepData) -> None: ...

    def answered(self) -> None:
        """Hear that one more task has its answer."""


class Foul(Exception):
    """A strategy asked for more than the rules allow."""


@dataclass(slots=True)
class Outcome:
    """One task's answer and its costs."""

    text: str = ""
    verdict: Verdict = field(default=Verdict(0.0, "No answer was handed in."))
    calls: int = 0
    tokens: int = 0
    reviews: int = 0
    seconds: float = 0.0
    usd: float | None = 0.0
    estimated: bool = False

    def charge(self, step: Called) -> None:
        reply = step.reply
        self.calls += reply.calls
        self.tokens += reply.usage.input + reply.usage.output
        self.seconds += reply.seconds
        self.estimated |= reply.estimated
        self.usd = None if self.usd is None or step.usd is None else self.usd + step.usd


class Referee:
    """The strategy's seat for one run."""

    def __init__(
        self,
        court: Court,
        briefs: Sequence[Brief],
        review_budget: int,
        saved: Mapping[Place, StepData],
    ) -> None:
        self.court = court
        self.review_budget = review_budget
        self.saved = saved
        self.desks = [MeteredDesk(self, position, brief) for position, brief in enumerate(briefs)]

    async def play(self, strategy: Strategy) -> list[Outcome]:
        await strategy.play(self)
        return [desk.outcome for desk in self.desks]


class MeteredDesk:
    def __init__(self, referee: Referee, position: int, brief: Brief) -> None:
        self.prompt = prompt_for(brief)
        self.outcome = Outcome()
        self._referee = referee
        self._court = referee.court
        self._position = position
        self._brief = brief
        self._steps = 0
        self._scores = 0
        self._verdicts: dict[Case, Verdict] = {}

    async def ask(self, prompt: Prompt, member: int = 0) -> Reply:
        place = self._next_place()
        step = self._referee.saved.get(place)
        if step is None:
            if prompt.temperature:
                prompt = replace(prompt, seed=zlib.crc32(self.prompt.encode(), place[1]))
            step = await self._court.call(place, member, prompt)
        assert isinstance(step, Called)
        self.outcome.charge(step)
        return step.reply

    async def score(self, draft: Reply) -> Score:
        if self._scores > self._referee.review_budget:
            raise Foul(f"a task may be reviewed {self._referee.review_budget} times")
        self.outcome.reviews = self._scores
        self._scores += 1
        place = self._next_place()
        step = self._referee.saved.get(place)
        if step is None:
            verdict = await self._judge(draft, replace(self._brief, answers=()))
            step = Reviewed(draft.text, verdict)
            await self._court.save(place, step)
        assert isinstance(step, Reviewed)
        doubted = (claim.span for claim in step.verdict.claims if claim.support < SUPPORTED)
        return Score(step.verdict.h, step.verdict.reason, tuple(step.text[a:b] for a, b in doubted))

    async def hand_in(self, draft: Reply) -> None:
        self.outcome.text = draft.text
        self.outcome.verdict = await self._judge(draft, self._brief)
        self._court.answered()

    async def _judge(self, draft: Reply, brief: Brief) -> Verdict:
        if draft.failure:
            return Verdict(0.0, draft.failure)
        case = Case(brief, draft.text)
        if case not in self._verdicts:
            self._verdicts[case] = await self._court.judge(case)
        return self._verdicts[case]

    def _next_place(self) -> Place:
        if self._steps >= MAX_STEPS:
            raise Foul(f"a task may take {MAX_STEPS} steps")
        self._steps += 1
        return self._position, self._steps - 1
