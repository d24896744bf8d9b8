"""Try an endpoint on two sample tasks, under the real referee, and report what happened."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from matches import detectors
from matches.cases import Brief, Case, Verdict
from matches.judging import judge
from matches.referee.run import Place, Referee
from matches.referee.steps import Called, Noted, StepData
from matches.referee.task_result import TaskResult
from roster import strategies
from roster.calls import Prompt, Reply, Stalled, Target
from roster.protocols import retries
from roster.protocols.client import Caller
from roster.protocols.guard import check_url
from roster.strategies.remote import OVERRULED
from roster.strategies.seat import Costs, Rules, Snapshot

_PASSAGE = (
    "The town library of Eldermoor will close for nine weeks from 3 June while its roof is "
    "replaced. The head librarian, Ines Valtorta, said that leaks had ruined about 400 books over "
    "the winter. During the work, a van will bring reserved titles to the market square on "
    "Tuesdays and Fridays, and no late fees will be charged. The council is paying for the roof "
    "from its reserves, while a local choir has raised money to replace the lost books. The "
    "children's reading club will meet at the primary school until the building reopens in August."
)
BRIEFS = (
    Brief("summary", _PASSAGE),
    Brief("qa", _PASSAGE, "Who is the head librarian?", ("Ines Valtorta",)),
)
# Vision is on, with a made-up rival, so that every field of a turn is exercised.
_RULES = Rules(alpha=1, beta=0.01, review_budget=2, vision="full")
_RIVAL = Snapshot(1, 0.8, Costs(calls=2, tokens=600, reviews=1, seconds=3.0))


@dataclass(frozen=True, slots=True)
class Finding:
    level: Literal["ok", "warn", "FAIL"]
    text: str


OnFinding = Callable[[Finding], None]


async def check(
    target: Target, timeout: float, report: OnFinding, allowed_hosts: Collection[str]
) -> None:
    """Report findings as they come. Only faults of protocol fail; a poor answer is a warning."""
    strategy = strategies.build(strategies.default_for(target.protocol), {})
    async with Caller(target, timeout=timeout, policy=retries.BRIEF) as caller:
        referee = Referee(_Backend(caller, report), BRIEFS, _RULES, [None], {})
        try:
            outcomes = await referee.play(strategy)
        except Stalled as stall:
            report(Finding("FAIL", str(stall)))
            return
    for number, outcome in enumerate(outcomes, 1):
        report(_on_answer(number, outcome))
    try:
        check_url(target.url, allowed_hosts)
    except ValueError as error:
        report(Finding("warn", f"The site's form would refuse this URL. {error}"))


class _Backend:
    def __init__(self, caller: Caller, report: OnFinding) -> None:
        self._caller = caller
        self._report = report

    async def call(
        self, place: Place, member: int, prompt: Prompt, *, optional: bool, overlapped: bool
    ) -> Called:
        reply = await self._caller.ask(prompt)
        for finding in _on_reply(f"Task {place[0] + 1}", reply):
            self._report(finding)
        return Called(member, reply, None)

    async def judge(self, position: int, case: Case) -> Verdict:
        return judge(detectors.get("lexical"), [case])[0]

    async def save(self, place: Place, step: StepData) -> None:
        if isinstance(step, Noted) and step.decision == OVERRULED:
            self._report(Finding("FAIL", f"Task {place[0] + 1}: {step.reason}"))

    async def rivals(self, answered: int) -> tuple[Snapshot, ...]:
        return (_RIVAL,) if answered else ()

    def answered(self, position: int) -> None:
        """Findings are the only progress shown."""


def _on_reply(task: str, reply: Reply) -> Iterator[Finding]:
    if reply.failure and not reply.decision:
        yield Finding("FAIL", f"{task}: {reply.failure}")
        return
    for error in dict.fromkeys(reply.errors):
        yield Finding("warn", f"{task}: an attempt failed. {error}")
    what = f"move `{reply.decision.action}`" if reply.decision else "reply"
    tokens = f"{reply.usage.input} + {reply.usage.output} tokens"
    yield Finding("ok", f"{task}: {what} in {reply.seconds:.2f} s; calls: {reply.calls}; {tokens}.")
    for warning in reply.warnings:
        yield Finding("warn", f"{task}: {warning}")
    if reply.estimated:
        yield Finding("warn", f"{task}: usage was missing or too low, so those counts are ours.")


def _on_answer(number: int, outcome: TaskResult) -> Finding:
    if not outcome.text:
        return Finding("FAIL", f"Task {number} got no answer.")
    if not outcome.verdict.valid:
        reason = outcome.verdict.reason
        return Finding("warn", f"Task {number}: {outcome.text[:200]!r} would score 0. {reason}")
    return Finding("ok", f"Task {number}: {outcome.text[:200]!r} has H = {outcome.verdict.h:.2f}.")
