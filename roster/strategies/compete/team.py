"""The team at one task: its calls are routed, kept within the allowance, and retried."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

from roster.calls import Reply
from roster.prices import Price
from roster.strategies.compete.analyser import analyse, level
from roster.strategies.compete.drafts import MemberDraft, Request
from roster.strategies.compete.options import TeamOptions
from roster.strategies.compete.predictor import Predictor
from roster.strategies.compete.prompts import final_answer
from roster.strategies.compete.router import Router, worst_case
from roster.strategies.seat import Desk


class TaskTeam:
    def __init__(
        self,
        desk: Desk,
        options: TeamOptions,
        prices: Sequence[Price | None],
        allowance: float | None,
    ) -> None:
        self.desk = desk
        self.options = options
        self.prices = prices
        self.allowance = allowance
        self.analysis = analyse(desk.task, options)
        self.level = level(self.analysis.difficulty)
        self.draws = random.Random(f"{options.seed} {desk.task.prompt}".encode(errors="replace"))
        self.predictor = Predictor(desk, options, self.analysis.difficulty, len(prices))
        self.replies: list[tuple[int, Reply]] = []
        """Every reply so far, with the member that gave it."""
        self._failed: set[int] = set()
        thrift = options.budget / allowance if options.budget and allowance else 1
        self._router = Router(options, prices, self.level, self.draws, thrift)

    async def ask(self, requests: Sequence[Request], *, mixed: bool = False) -> list[MemberDraft]:
        """Return the drafts in order, less those that no member could write within the allowance.

        With `mixed`, they do not all go to one member if another can take the last.
        """
        drafts: dict[int, MemberDraft] = {}
        waiting = dict(enumerate(requests))
        while plan := await self._route(waiting, mixed=mixed and not drafts):
            made = await self._call([(waiting[n], member) for n, member in plan.items()])
            drafts |= {n: draft for n, draft in zip(plan, made, strict=True) if draft}
            waiting = {n: waiting[n] for n in plan if n not in drafts}
        return [drafts[n] for n in sorted(drafts)]

    async def ask_dearer(self, draft: MemberDraft) -> MemberDraft | None:
        """Send a draft's request to the next dearer member that can take it."""
        for member in range(draft.member + 1, len(self.prices)):
            if member in self._free(draft.request):
                [dearer] = await self._call([(draft.request, member)])
                if dearer:
                    return dearer
        return None

    async def insist(self, request: Request) -> MemberDraft | None:
        """Ask whichever member is up, even one that has failed. If none is, the run stalls."""
        if not (members := self._affordable(request)):
            return None
        return await self._heard(request, *await self.desk.ask_any(request.prompt, members))

    async def _route(self, requests: dict[int, Request], *, mixed: bool) -> dict[int, int]:
        plan: dict[int, int] = {}
        reserved = 0.0
        for number, request in requests.items():
            members = self._free(request, reserved)
            if mixed and number == max(requests) and len(set(plan.values())) == 1:
                members = [m for m in members if m not in plan.values()] or members
            if not members:
                why = "No working member can take the call within the task's allowance."
                await self.desk.note(f"Skip the {request.role}", why)
                continue
            plan[number], reason = self._router.choose(request.role, members)
            reserved += worst_case(self.desk.as_sent(request.prompt), self.prices[plan[number]])
            chosen = f"Route the {request.role} to member {plan[number] + 1}"
            await self.desk.note(chosen, f"{reason.capitalize()}.")
        return plan

    def _free(self, request: Request, reserved: float = 0) -> list[int]:
        return [m for m in self._affordable(request, reserved) if m not in self._failed]

    def _affordable(self, request: Request, reserved: float = 0) -> list[int]:
        left = math.inf
        if self.allowance is not None:
            left = self.allowance - self.spent - reserved
        sent = self.desk.as_sent(request.prompt)
        return [m for m, price in enumerate(self.prices) if worst_case(sent, price) <= left]

    @property
    def spent(self) -> float:
        """The dollars spent so far on the members whose prices are known."""
        priced = ((self.prices[member], reply) for member, reply in self.replies)
        return sum(price.dollars(reply.usage) for price, reply in priced if price)

    async def _call(self, calls: Sequence[tuple[Request, int]]) -> list[MemberDraft | None]:
        asks = [(request.prompt, member) for request, member in calls]
        replies = await self.desk.ask_together(asks, optional=True)
        return [await self._heard(*call, reply) for call, reply in zip(calls, replies, strict=True)]

    async def _heard(self, request: Request, member: int, reply: Reply) -> MemberDraft | None:
        self.replies.append((member, reply))
        if not reply.failure:
            return MemberDraft(request, member, replace(reply, text=final_answer(reply.text)))
        self._failed.add(member)
        # Its own words stay out of the note, which is public.
        why = f"It gave no answer as the {request.role}."
        await self.desk.note(f"Work around member {member + 1}", why)
        return None
