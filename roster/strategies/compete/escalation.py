"""Escalation: a doubtful answer is asked again of dearer members."""

from dataclasses import replace

from roster.strategies.compete.crew import Crew
from roster.strategies.compete.drafts import Result


async def escalate(crew: Crew, result: Result) -> Result:
    options, latest = crew.options, result.answer.draft
    while (confidence := result.answer.confidence) < options.confidence:
        if (dearer := await crew.ask_dearer(latest)) is None:
            break
        old, new = await crew.predictor.rate([result.answer.draft, dearer])
        better = new.quality > old.quality + options.margin
        await crew.desk.note(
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
