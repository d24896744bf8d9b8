"""The aggregator: hands in the answer, with an account of how it was reached."""

from pydantic import BaseModel

from roster.calls import Reply
from roster.protocols.failures import Failure
from roster.strategies.compete.drafts import ModeResult, Rated
from roster.strategies.compete.options import Mode
from roster.strategies.compete.team import TaskTeam

ACCOUNT_KEY = "alternatives"
"""Only the note that holds an `Account` has this key among its details."""
EXCERPT = 300
UNAFFORDABLE = Reply.without_call(failure=Failure.UNAFFORDABLE.value)


class MemberCost(BaseModel):
    member: int
    """The member's number, counted from 1."""
    calls: int
    failures: int
    tokens: int
    usd: float | None


class Alternative(BaseModel):
    author: str
    quality: float
    text: str


class Account(BaseModel):
    """How an answer was reached. The team's page is made from these."""

    mode: Mode
    domain: str
    confidence: float
    escalated: bool
    disagreement: str
    costs: list[MemberCost]
    alternatives: list[Alternative]


async def hand_in(team: TaskTeam, mode: Mode, result: ModeResult | None) -> None:
    account = Account(
        mode=mode,
        domain=team.analysis.domain,
        confidence=round(result.answer.confidence, 4) if result else 0,
        escalated=bool(result and result.escalated),
        disagreement=result.disagreement if result else "",
        costs=[_cost(team, member) for member in range(len(team.prices))],
        alternatives=[_alternative(each) for each in result.alternatives] if result else [],
    )
    await team.desk.note("The team's answer", _reason(team, result), **account.model_dump())
    if result:
        await team.desk.hand_in(result.answer.draft.reply)
    else:
        await team.desk.hand_in(team.replies[-1][1] if team.replies else UNAFFORDABLE)


def _reason(team: TaskTeam, result: ModeResult | None) -> str:
    if result:
        return f"It is by the {result.answer.draft}, and was rated by the {result.answer.by}."
    return "No member gave one." if team.replies else UNAFFORDABLE.failure


def _cost(team: TaskTeam, member: int) -> MemberCost:
    replies, price = [reply for m, reply in team.replies if m == member], team.prices[member]
    usd = sum(price.dollars(reply.usage) for reply in replies) if price else None
    return MemberCost(
        member=member + 1,
        calls=sum(reply.calls for reply in replies),
        failures=sum(bool(reply.failure) for reply in replies),
        tokens=sum(reply.usage.total for reply in replies),
        usd=usd if replies else 0,
    )


def _alternative(rated: Rated) -> Alternative:
    text = rated.draft.text
    excerpt = text if len(text) <= EXCERPT else f"{text[:EXCERPT]}…"
    return Alternative(author=str(rated.draft), quality=round(rated.quality, 3), text=excerpt)
