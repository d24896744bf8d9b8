"""COMPETE: a team of models that compete or collaborate, with a router that minds the cost."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import ClassVar, cast

from roster.calls import Stalled
from roster.prices import Price
from roster.strategies.compete import aggregator, prompts
from roster.strategies.compete.budget import allowance
from roster.strategies.compete.collaborative import collaborate
from roster.strategies.compete.competitive import compete
from roster.strategies.compete.crew import Crew
from roster.strategies.compete.drafts import Result
from roster.strategies.compete.escalation import escalate
from roster.strategies.compete.options import Mode, Options
from roster.strategies.compete.probing import probe
from roster.strategies.compete.selector import select
from roster.strategies.seat import Seat, together

WAVE = 4
"""Tasks in play at once under a budget. Allowances change only between waves, never by timing."""


class Compete(Options):
    """A team of models, cheapest first, that compete or collaborate on each task.

    A router gives each call to the member that is worth its price.
    """

    team_sizes: ClassVar[range] = range(2, 7)

    @property
    def calls_per_task(self) -> float:
        calls = {"single": 1, "competitive": self.candidates}
        calls["collaborative"] = 2 * self.specialists + (self.merge == "synthesis")
        calls["auto"] = (calls["competitive"] + calls["collaborative"] + 1) // 2
        return calls[self.mode]

    async def play(self, seat: Seat) -> None:
        if self.budget and not all(seat.prices):
            raise Stalled("A team with a budget needs every member's price.", needs_owner=True)
        prices, desks, spent = await _opening_prices(seat), seat.desks, 0.0
        size = 1 if seat.rules.vision != "off" else WAVE if self.budget else len(desks)
        for done in range(0, len(desks), size):
            each = allowance(self.budget, len(desks), done, spent) if self.budget else None
            crews = [Crew(desk, self, prices, each) for desk in desks[done : done + size]]
            await together(probe(crew) if self.probing else _answer(crew) for crew in crews)
            spent += sum(crew.spent for crew in crews)


async def _opening_prices(seat: Seat) -> Sequence[Price | None]:
    """Routing turns on prices, so a resumed run keeps to those that it began with."""
    noted = await seat.desks[0].note(
        "Fix the prices for this round",
        "For each member, dollars per million tokens: input, output, cache read, cache write.",
        prices=[list(astuple(price)) if price else None for price in seat.prices],
    )
    return [Price(*rates) if rates else None for rates in cast(list[list[float]], noted["prices"])]


async def _answer(crew: Crew) -> None:
    analysis = crew.analysis
    mode, reason = select(analysis, crew.options)
    await crew.desk.note(
        f"Play in {mode} mode",
        reason,
        difficulty=round(analysis.difficulty, 3),
        level=crew.level,
        domain=analysis.domain,
        task_type=analysis.task_type,
        **({} if crew.allowance is None else {"allowance_usd": crew.allowance}),
    )
    result = await _play_mode(crew, mode) or await _last_resort(crew)
    if result and crew.options.escalate:
        result = await escalate(crew, result)
    await aggregator.hand_in(crew, mode, result)


async def _play_mode(crew: Crew, mode: Mode) -> Result | None:
    if mode == "collaborative":
        return await collaborate(crew)
    return await compete(crew, crew.options.candidates if mode == "competitive" else 1)


async def _last_resort(crew: Crew) -> Result | None:
    draft = await crew.insist(prompts.plain(crew.desk.task, crew.options))
    return Result((await crew.predictor.rate([draft]))[0]) if draft else None
