"""Competitive mode: varied candidates in parallel, of which one is picked."""

from collections.abc import Sequence

from roster.strategies.compete import prompts
from roster.strategies.compete.crew import Crew
from roster.strategies.compete.drafts import Rated, Result, closest, others


async def compete(crew: Crew, count: int) -> Result | None:
    options, domain = crew.options, crew.analysis.domain
    requests = [prompts.candidate(crew.desk.task, options, domain, n) for n in range(count)]
    # An easy task is not worth a dear member's call just for variety.
    mixed = options.routing == "thompson" and crew.level != "easy"
    if not (drafts := await crew.ask(requests, mixed=mixed)):
        return None
    if len(drafts) == 1:
        return Result((await crew.predictor.rate(drafts))[0])
    if options.pick == "best":
        rated = await crew.predictor.rate(drafts)
    else:
        rated = [crew.predictor.guess(draft) for draft in drafts]
    chosen, reason = _pick(crew, rated)
    await crew.desk.note(
        f"Pick candidate {rated.index(chosen) + 1} of {len(rated)}",
        reason,
        quality=[round(each.quality, 3) for each in rated],
        rated_by=chosen.by,
    )
    return Result(chosen, others(rated, chosen))


def _pick(crew: Crew, rated: Sequence[Rated]) -> tuple[Rated, str]:
    options = crew.options
    if options.pick == "random":
        return crew.draws.choice(rated), "It was drawn at random."
    if options.pick == "vote":
        return closest(rated), "It is the closest to the others."
    if (surest := max(each.confidence for each in rated)) < options.confidence:
        doubt = f"The highest confidence, {surest:.2f}, is under {options.confidence:g}"
        return closest(rated), f"{doubt}, and this one is the closest to the others."
    return max(rated, key=lambda each: each.quality), "It has the highest predicted quality."
