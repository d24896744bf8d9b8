"""The meter's account of one task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from matches.cases import Verdict
from matches.referee.steps import Called
from roster.protocols.failures import Failure
from roster.strategies.seat import Costs

UNANSWERED = Verdict(0.0, f"{Failure.UNANSWERED}.")
WITHDRAWN = "The task was withdrawn, so it was sent to nobody."
UNMARKED = "The judge gave this answer no marks, so its task counts for nobody."
"""This holds only in that answer's own matches. Its H is NaN in its run's scorecard."""
UNSCORED = {WITHDRAWN, UNMARKED}
"""The reasons that are no fault of an answer's."""


@dataclass(slots=True)
class TaskResult:
    """One task's answer and its costs."""

    text: str = ""
    verdict: Verdict = UNANSWERED
    failure: str = UNANSWERED.reason
    """Why there is no answer for a detector to read; empty if there is one."""
    calls: int = 0
    tokens: int = 0
    reviews: int = 0
    seconds: float = 0.0
    usd: float | None = 0.0
    paid: list[Called] = field(default_factory=list)

    def charge(self, steps: Sequence[Called]) -> None:
        """Add calls that were made in parallel."""
        self.paid += steps
        self.seconds += max((step.reply.seconds for step in steps), default=0)
        for step in steps:
            self.calls += step.reply.calls
            self.tokens += step.reply.usage.total
            self.usd = None if self.usd is None or step.usd is None else self.usd + step.usd


def total_costs(outcomes: Iterable[TaskResult]) -> Costs:
    rows = [(o.calls, o.tokens, o.reviews, o.seconds) for o in outcomes]
    return Costs(*map(sum, zip(*rows, strict=True)))
