"""What the replay says of a step: a headline that anyone may see, and a scene with its words."""

import math
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from leaderboard.replay.highlights import highlights
from leaderboard.replay.timeline import TimelineStep
from leaderboard.templatetags.figures import UNKNOWN, amount
from matches.cases import Claim, Verdict
from matches.models import Run, Step
from matches.referee.steps import (
    Called,
    HandedIn,
    Looked,
    Noted,
    Returned,
    Revealed,
    Reviewed,
    StepData,
    read_step,
)
from roster.protocols.failures import plain_failure

MOST_WORDS = 400
"""Matching takes cubic time at worst, and an agent chooses the texts."""

Change = tuple[Literal["kept", "removed", "added"], str]

MOST_ROWS = 40


def headline(entry: TimelineStep, step: StepData) -> str:
    """The step in a few words, which quote no task, answer or reason."""
    match step:
        case Called():
            return "Call failed" if step.reply.failure and not step.reply.decision else "Model call"
        case Returned():
            return "Its own code failed" if step.failure else "Its own code returned"
        case Reviewed():
            what = "Review" if any(entry.costs) else "Draft"
            return f"{what} scored: {_result(step.verdict.h, step.verdict.valid)}"
        case Noted():
            return f"Decision: {step.decision}"
        case HandedIn():
            return f"Handed in: {_result(*entry.answer or (0, False))}"
        case Revealed():
            return "Revealed to rivals"
        case Looked():
            return "Looked at rivals"


def _result(h: float, valid: bool) -> str:
    if math.isnan(h):
        return "no marks"
    return f"H {h:.3f}" if valid else "non-answer"


class Scene:
    """One step in full."""

    def __init__(self, run: Run, row: Step) -> None:
        self._run = run
        self._row = row
        self._siblings = Step.objects.filter(run=run, position=row.position).order_by("number")
        self.step = read_step(row.kind, row.data)

    def figures(self) -> dict[str, Any]:
        """What may be shown even while the match's text is hidden."""
        match step := self.step:
            case Called():
                usage, failure = step.reply.usage, step.reply.failure
                call = {"member": self._member(step.member), "tokens": usage.total}
                call |= {"seconds": step.reply.seconds, "overlapped": step.overlapped}
                failed = failure and not step.reply.decision
                return {
                    "call": call | {"usd": step.usd},
                    "fault": failed and plain_failure(failure),
                }
            case Returned():
                fault = step.failure and plain_failure(step.failure)
                return {"own_seconds": step.seconds, "fault": fault}
            case Revealed():
                return {"snapshots": [step.snapshot]}
            case Looked():
                return {"snapshots": step.snapshots, "nothing_seen": not step.snapshots}
        return {}

    def words(self) -> dict[str, Any]:
        match step := self.step:
            case Called():
                return {"highlights": highlights(step.reply.text, ())}
            case Reviewed():
                return self._judged(step.text, step.verdict) | self._changes(step)
            case Noted():
                rows = [(name, self._public(value)) for name, value in detail_rows(step.details)]
                return {"reason": self._public(step.reason), "details": rows}
            case HandedIn():
                return self._handed_in(step)
        return {}

    def _member(self, member: int) -> str:
        team = self._run.agent.team
        if len(team) < 2:
            return ""
        return f"Member {member + 1}" + (f", {team[member].model}" if team[member].model else "")

    def _judged(self, text: str, verdict: Verdict) -> dict[str, Any]:
        claims = [(claim.span, claim.support, ()) for claim in verdict.claims]
        return {"highlights": highlights(text, claims), "fault": self._public(verdict.reason)}

    def _changes(self, step: Reviewed) -> dict[str, Any]:
        """Compare a draft with the best one before it, which is the one that it must beat."""
        best = max(self._drafts, key=lambda d: (d.verdict.valid, d.verdict.h), default=None)
        if best is None or not step.text:
            return {}
        return {"before": best.verdict.h, "diff": word_diff(best.text, step.text)}

    def _handed_in(self, step: HandedIn) -> dict[str, Any]:
        """The step holds no text. That of an answer replaced later is known if it was scored."""
        if self._siblings.filter(kind=HandedIn.kind, number__gt=self._row.number).exists():
            text = next((d.text for d in self._drafts[::-1] if d.verdict == step.verdict), "")
            return self._judged(text, step.verdict)
        round_ = self._run.round
        final = round_.board.answers().get(run=self._run, task=round_.task_ids[self._row.position])
        claims = tuple(Claim(span, support, ()) for span, support, *_ in final.claims)
        return self._judged(final.text, Verdict(final.h, final.reason, claims))

    @cached_property
    def _drafts(self) -> list[Reviewed]:
        rows = self._siblings.filter(kind=Reviewed.kind, number__lt=self._row.number)
        steps = (read_step(row.kind, row.data) for row in rows)
        return [step for step in steps if isinstance(step, Reviewed)]

    @cached_property
    def _failures(self) -> list[str]:
        calls = self._siblings.filter(kind=Called.kind)
        failures = set(calls.values_list("data__reply__failure", flat=True))
        return sorted(map(str, filter(None, failures)), key=len, reverse=True)

    def _public(self, text: str) -> str:
        """Verdicts and notes repeat the failures of their task's calls."""
        for failure in self._failures:
            text = text.replace(failure, plain_failure(failure))
        return text


def detail_rows(details: Mapping[str, object]) -> list[tuple[str, str]]:
    return list(islice(_rows(details), MOST_ROWS))


def _rows(details: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """A list of records, such as the alternatives that were weighed, gets a row for each."""
    for key, value in details.items():
        if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            yield from ((f"{_name(key)} {n}", _written(each)) for n, each in enumerate(value, 1))
        else:
            yield _name(key), _written(value)


def _name(key: str) -> str:
    return key.replace("_", " ")


def _written(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return amount(value)
        case dict():
            # Sorted, because PostgreSQL does not keep the order of a JSON object's keys.
            return " · ".join(f"{_name(key)} {_written(value[key])}" for key in sorted(value))
        case list():
            return ", ".join(map(_written, value)) or "none"
    return UNKNOWN if value is None else str(value)


def word_diff(before: str, after: str) -> list[Change]:
    """What a review changed. Words past the limit count as replaced unless all are the same."""
    old, new = before.split(), after.split()
    matcher = SequenceMatcher(None, old[:MOST_WORDS], new[:MOST_WORDS], autojunk=False)
    pairs = [(old[a:b], new[c:d]) for _, a, b, c, d in matcher.get_opcodes()]
    changes: list[Change] = []
    for was, now in [*pairs, (old[MOST_WORDS:], new[MOST_WORDS:])]:
        if was == now:
            changes.append(("kept", " ".join(now)))
        else:
            changes += [("removed", " ".join(was)), ("added", " ".join(now))]
    return [change for change in changes if change[1]]
