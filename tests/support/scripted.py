"""Plays a strategy under the real referee, with scripted endpoints and no database."""

import asyncio
from dataclasses import dataclass, field

from matches.cases import Brief, Claim, Verdict
from matches.referee.run import Referee
from matches.referee.steps import Called
from roster.calls import Reply, Usage
from roster.strategies.seat import Rules


@dataclass
class ScriptedBackend:
    """`respond(prompt, member)` gives a text or a Reply; `rate(case)` gives an H or a Verdict."""

    respond: object
    rate: object = lambda case: 0.5
    prices: tuple = (None,)
    rival_snapshots: tuple = ()
    asked: list = field(default_factory=list)
    steps: dict = field(default_factory=dict)

    def play(
        self,
        strategy,
        briefs=2,
        *,
        alpha=1,
        beta=0.01,
        review_budget=3,
        vision="off",
        settings=None,
    ):
        """The outcomes. Playing again replays `steps`, as a resumed run does."""
        if isinstance(briefs, int):
            briefs = [Brief("summary", f"Passage {n}.") for n in range(briefs)]
        rules = Rules(alpha, beta, review_budget, vision)
        referee = Referee(self, briefs, rules, self.prices, dict(self.steps), settings)
        return asyncio.run(referee.play(strategy))

    async def call(self, place, member, prompt, *, optional, overlapped):
        self.asked.append((prompt, member))
        reply = self.respond(prompt, member)
        if isinstance(reply, str):
            reply = Reply(reply, Usage(100, 10), seconds=1)
        price = self.prices[member]
        self.steps[place] = Called(member, reply, price and price.dollars(reply.usage), overlapped)
        return self.steps[place]

    async def judge(self, position, case):
        h = self.rate(case)
        if isinstance(h, Verdict):
            return h
        return Verdict(h, claims=(Claim((0, len(case.answer)), h, ()),))

    async def save(self, place, step):
        self.steps[place] = step

    async def rivals(self, answered):
        return self.rival_snapshots

    def answered(self, position):
        pass
