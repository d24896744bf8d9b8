"""Collaborative mode: specialists draft alone, critique and refine, and are merged."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from roster.strategies.compete import prompts
from roster.strategies.compete.crew import Crew
from roster.strategies.compete.drafts import Draft, Result, closest, others
from roster.strategies.compete.words import agreement, likeness

FIRST_SYNTHESIS = 3
SCORES_KEPT = 2
"""For the merged answer and its escalation, which matter more than the specialists' weights."""


async def collaborate(crew: Crew) -> Result | None:
    task, options = crew.desk.task, crew.options
    roles = options.specialists_for(crew.analysis.domain)
    views = await crew.ask([prompts.specialist(task, options, *role) for role in roles.items()])
    if len(views) < 2:
        return Result((await crew.predictor.rate(views))[0]) if views else None
    views = await _refine(crew, views, None)
    result = await _merge(crew, views, FIRST_SYNTHESIS)
    for round_ in range(FIRST_SYNTHESIS + 1, options.max_rounds + 1):
        if _agreement(views) >= options.convergence:
            break
        before, views = views, await _refine(crew, views, result.answer.draft)
        if [view.text for view in views] == [view.text for view in before]:
            await crew.desk.note(f"Stop in round {round_}", "No specialist changed its answer.")
            break
        result = await _merge(crew, views, round_)
    return await _flag_if_split(crew, views, result)


async def _refine(crew: Crew, views: Sequence[Draft], merged: Draft | None) -> list[Draft]:
    """A specialist whose call cannot be made stands by its draft."""
    requests = [
        prompts.refinement(crew.desk.task, own, [v for v in views if v is not own], merged)
        for own in views
    ]
    refined = {draft.request.role: draft for draft in await crew.ask(requests)}
    return [refined.get(view.request.role, view) for view in views]


async def _merge(crew: Crew, views: Sequence[Draft], round_: int) -> Result:
    rated = await crew.predictor.rate(views, keep=SCORES_KEPT)
    voting = crew.options.merge == "vote"
    await crew.desk.note(
        f"Round {round_}: {'vote' if voting else 'synthesise'}",
        f"Agreement is {_agreement(views):.2f}, and {crew.options.convergence:g} is enough.",
        weights={str(v): round(w, 3) for v, w in zip(views, prompts.shares(rated), strict=True)},
        rated_by=rated[0].by,
    )
    if voting:
        chosen = closest(rated)
        return Result(chosen, others(rated, chosen))
    drafts = await crew.ask([prompts.synthesis(crew.desk.task, crew.options, rated)])
    merged = await crew.predictor.rate(drafts)
    if merged and merged[0].quality:
        return Result(merged[0], rated)
    chosen = max(rated, key=lambda view: view.weight)
    await crew.desk.note(f"Fall back on the {chosen.draft}", "There is no usable synthesis.")
    return Result(chosen, [*others(rated, chosen), *merged])


async def _flag_if_split(crew: Crew, views: Sequence[Draft], result: Result) -> Result:
    if _agreement(views) >= crew.options.convergence:
        return result
    a, b = min(combinations(views, 2), key=lambda pair: likeness(pair[0].text, pair[1].text))
    reason = (
        f"The specialists agree to only {_agreement(views):.2f}. "
        f"The {a.request.role} and the {b.request.role} are furthest apart."
    )
    await crew.desk.note("Flag for review", reason)
    return replace(result, disagreement=reason)


def _agreement(views: Sequence[Draft]) -> float:
    return agreement([view.text for view in views])
