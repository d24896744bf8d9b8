"""The meter's account of one task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from matches.cases import Verdict
from matches.referee.steps import Called
from roster.strategies.seat import Costs

UNANSWERED = Verdict(0.0, "No answer was handed in.")
WITHDRAWN = "The task was withdrawn, so it was sent to nobody."


@dataclass(slots=True)
class TaskResult:
    """One task's answer and its costs."""

    text: str = ""
    verdict: Verdict = UNANSWERED
    calls: int = 0
    tokens: int = 0
    reviews: int = 0
    seconds: float = 0.0
    usd: float | None = 0.0
    paid: list[Called] = field(default_factory=list)

    @property
    def skipped(self) -> bool:
        """Whether a call or a verdict was left out, because the task was withdrawn."""
        return WITHDRAWN in (self.verdict.reason, *(step.reply.failure for step in self.paid))

    def charge(self, steps: Sequence[Called]) -> None:
        """Add calls that were made in parallel."""
        self.paid += steps
        self.seconds += max((step.reply.seconds for step in steps), default=0)
        for step in steps:
            self.calls += step.reply.calls
            self.tokens += step.reply.usage.input + step.reply.usage.output
            self.usd = None if self.usd is None or step.usd is None else self.usd + step.usd


def total_costs(outcomes: Iterable[TaskResult]) -> Costs:
    rows = [(o.calls, o.tokens, o.reviews, o.seconds) for o in outcomes]
    return Costs(*map(sum, zip(*rows, strict=True)))
