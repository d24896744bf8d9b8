"""How a team reaches an answer: by competing or collaborating, and then by escalating."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from roster.strategies.compete import prompts
from roster.strategies.compete.drafts import MemberDraft, ModeResult, Rated, closest, others
from roster.strategies.compete.team import TaskTeam
from roster.strategies.compete.words import agreement, likeness


async def compete(team: TaskTeam, count: int) -> ModeResult | None:
    options, domain = team.options, team.analysis.domain
    requests = [prompts.candidate(team.desk.task, options, domain, n) for n in range(count)]
    # An easy task is not worth a dear member's call just for variety.
    mixed = options.routing == "thompson" and team.level != "easy"
    if not (drafts := await team.ask(requests, mixed=mixed)):
        return None
    if len(drafts) == 1:
        return ModeResult((await team.predictor.rate(drafts))[0])
    if options.pick == "best":
        rated = await team.predictor.rate(drafts)
    else:
        rated = [team.predictor.guess(draft) for draft in drafts]
    chosen, reason = _pick(team, rated)
    await team.desk.note(
        f"Pick candidate {rated.index(chosen) + 1} of {len(rated)}",
        reason,
        quality=[round(each.quality, 3) for each in rated],
        rated_by=chosen.by,
    )
    return ModeResult(chosen, others(rated, chosen))


def _pick(team: TaskTeam, rated: Sequence[Rated]) -> tuple[Rated, str]:
    options = team.options
    if options.pick == "random":
        return team.draws.choice(rated), "It was drawn at random."
    if options.pick == "vote":
        return closest(rated), "It is the closest to the others."
    if (surest := max(each.confidence for each in rated)) < options.confidence:
        doubt = f"The highest confidence, {surest:.2f}, is under {options.confidence:g}"
        return closest(rated), f"{doubt}, and this one is the closest to the others."
    return max(rated, key=lambda each: each.quality), "It has the highest predicted quality."


FIRST_SYNTHESIS = 3
SCORES_KEPT = 2
"""These scores are saved for the merged answer and its escalation, which matter most."""


async def collaborate(team: TaskTeam) -> ModeResult | None:
    task, options = team.desk.task, team.options
    roles = options.specialists_for(team.analysis.domain)
    views = await team.ask([prompts.specialist(task, options, *role) for role in roles.items()])
    if len(views) < 2:
        return ModeResult((await team.predictor.rate(views))[0]) if views else None
    views = await _refine(team, views, None)
    result = await _merge(team, views, FIRST_SYNTHESIS)
    for round_ in range(FIRST_SYNTHESIS + 1, options.max_rounds + 1):
        if _agreement(views) >= options.convergence:
            break
        before, views = views, await _refine(team, views, result.answer.draft)
        if [view.text for view in views] == [view.text for view in before]:
            await team.desk.note(f"Stop in round {round_}", "No specialist changed its answer.")
            break
        result = await _merge(team, views, round_)
    return await _flag_if_split(team, views, result)


async def _refine(
    team: TaskTeam, views: Sequence[MemberDraft], merged: MemberDraft | None
) -> list[MemberDraft]:
    """Have each specialist revise its draft. One whose call cannot be made keeps its draft."""
    requests = [
        prompts.refinement(team.desk.task, own, [v for v in views if v is not own], merged)
        for own in views
    ]
    refined = {draft.request.role: draft for draft in await team.ask(requests)}
    return [refined.get(view.request.role, view) for view in views]


async def _merge(team: TaskTeam, views: Sequence[MemberDraft], round_: int) -> ModeResult:
    rated = await team.predictor.rate(views, keep=SCORES_KEPT)
    voting = team.options.merge == "vote"
    await team.desk.note(
        f"Round {round_}: {'vote' if voting else 'synthesise'}",
        f"Agreement is {_agreement(views):.2f}, and {team.options.convergence:g} is enough.",
        weights={str(v): round(w, 3) for v, w in zip(views, prompts.shares(rated), strict=True)},
        rated_by=rated[0].by,
    )
    if voting:
        chosen = closest(rated)
        return ModeResult(chosen, others(rated, chosen))
    drafts = await team.ask([prompts.synthesis(team.desk.task, team.options, rated)])
    merged = await team.predictor.rate(drafts)
    if merged and merged[0].quality:
        return ModeResult(merged[0], rated)
    chosen = max(rated, key=lambda view: view.weight)
    await team.desk.note(f"Fall back on the {chosen.draft}", "There is no usable synthesis.")
    return ModeResult(chosen, [*others(rated, chosen), *merged])


async def _flag_if_split(
    team: TaskTeam, views: Sequence[MemberDraft], result: ModeResult
) -> ModeResult:
    if _agreement(views) >= team.options.convergence:
        return result
    a, b = min(combinations(views, 2), key=lambda pair: likeness(pair[0].text, pair[1].text))
    reason = (
        f"The specialists agree to only {_agreement(views):.2f}. "
        f"The {a.request.role} and the {b.request.role} are furthest apart."
    )
    await team.desk.note("Flag for review", reason)
    return replace(result, disagreement=reason)


def _agreement(views: Sequence[MemberDraft]) -> float:
    return agreement([view.text for view in views])


async def escalate(team: TaskTeam, result: ModeResult) -> ModeResult:
    options, latest = team.options, result.answer.draft
    while (confidence := result.answer.confidence) < options.confidence:
        if (dearer := await team.ask_dearer(latest)) is None:
            break
        old, new = await team.predictor.rate([result.answer.draft, dearer])
        better = new.quality > old.quality + options.margin
        await team.desk.note(
            f"Escalate to member {dearer.member + 1}, and {'keep' if better else 'drop'} that",
            f"Confidence was {confidence:.2f}, under {options.confidence:g}. Its quality is "
            f"{new.quality:.2f} against {old.quality:.2f}, and the margin is {options.margin:g}.",
            rated_by=new.by,
        )
        kept, dropped = (new, result.answer) if better else (result.answer, new)
        alternatives = [*result.alternatives, dropped]
        result = replace(result, answer=kept, alternatives=alternatives, escalated=True)
        latest = dearer
    return result
