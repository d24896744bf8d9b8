"""The play from which a team learns: every member tries every role, and each draft is judged."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from roster.strategies.compete import prompts
from roster.strategies.compete.drafts import MemberDraft, Request
from roster.strategies.compete.team import TaskTeam

PROBE = "Probe"


class Probe(BaseModel):
    """The details of the note `PROBE`. The next step is the verdict on that draft."""

    role: str
    member: int
    text: str
    shown: float | None
    """The detector's score as play would see it, which uses no reference answer."""


async def probe(team: TaskTeam) -> None:
    task, options, domain = team.desk.task, team.options, team.analysis.domain
    await _try(team, prompts.candidate(task, options, domain, 0))
    if not options.collaborates:
        return
    best = []
    for role in options.specialists_for(domain).items():
        drafts = await _try(team, prompts.specialist(task, options, *role))
        rated = [team.predictor.guess(draft) for draft in drafts if draft.text]
        best += sorted(rated, key=lambda each: each.quality)[-1:]
    if best:
        await _try(team, prompts.synthesis(task, options, best))


async def _try(team: TaskTeam, request: Request) -> Sequence[MemberDraft]:
    """Have every member draft. An outage stalls training, or it would be learnt as bad answers."""
    desk, drafts = team.desk, []
    replies = await desk.ask_together([(request.prompt, m) for m in range(len(team.prices))])
    for member, whole in enumerate(replies):
        reply = replace(whole, text=prompts.final_answer(whole.text))
        shown = (await desk.score(reply)).h if desk.scores_left else None
        details = Probe(role=request.role, member=member, text=reply.text, shown=shown)
        await desk.note(PROBE, "The team is in training.", **details.model_dump())
        await desk.hand_in(reply)
        drafts.append(MemberDraft(request, member, reply))
    return drafts
