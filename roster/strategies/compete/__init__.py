"""COMPETE: a team of models that compete or collaborate, with a router that minds the cost."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import ClassVar, cast

from roster.calls import Stalled
from roster.prices import Price
from roster.strategies.compete import aggregator, prompts
from roster.strategies.compete.analyser import select
from roster.strategies.compete.drafts import ModeResult
from roster.strategies.compete.modes import collaborate, compete, escalate
from roster.strategies.compete.options import Mode, TeamOptions
from roster.strategies.compete.probing import probe
from roster.strategies.compete.router import allowance
from roster.strategies.compete.team import TaskTeam
from roster.strategies.seat import Seat, together

WAVE = 4
"""A team with a budget plays this many tasks at once, so that timing cannot change an allowance."""


class Compete(TeamOptions):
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
            crews = [TaskTeam(desk, self, prices, each) for desk in desks[done : done + size]]
            await together(probe(team) if self.probing else _answer(team) for team in crews)
            spent += sum(team.spent for team in crews)


async def _opening_prices(seat: Seat) -> Sequence[Price | None]:
    """Return the prices that the run began with, so that a resumed run routes in the same way."""
    noted = await seat.desks[0].note(
        "Fix the prices for this round",
        "For each member, dollars per million tokens: input, output, cache read, cache write.",
        prices=[list(astuple(price)) if price else None for price in seat.prices],
    )
    return [Price(*rates) if rates else None for rates in cast(list[list[float]], noted["prices"])]


async def _answer(team: TaskTeam) -> None:
    analysis = team.analysis
    mode, reason = select(analysis, team.options)
    await team.desk.note(
        f"Play in {mode} mode",
        reason,
        difficulty=round(analysis.difficulty, 3),
        level=team.level,
        domain=analysis.domain,
        task_type=analysis.task_type,
        **({} if team.allowance is None else {"allowance_usd": team.allowance}),
    )
    result = await _play_mode(team, mode) or await _last_resort(team)
    if result and team.options.escalate:
        result = await escalate(team, result)
    await aggregator.hand_in(team, mode, result)


async def _play_mode(team: TaskTeam, mode: Mode) -> ModeResult | None:
    if mode == "collaborative":
        return await collaborate(team)
    return await compete(team, team.options.candidates if mode == "competitive" else 1)


async def _last_resort(team: TaskTeam) -> ModeResult | None:
    draft = await team.insist(prompts.plain(team.desk.task, team.options))
    return ModeResult((await team.predictor.rate([draft]))[0]) if draft else None
