"""The Q-Agent's record of its answers, and of what drafting and reviewing have cost."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from roster.calls import Reply
from roster.strategies.seat import Costs, Desk, Score, Seat, draft_order

Spending = NDArray[np.float64]
"""An array of calls, tokens, reviews and seconds."""


def spending(costs: Costs) -> Spending:
    return np.array([costs.calls, costs.tokens, costs.reviews, costs.seconds], dtype=np.float64)


@dataclass(slots=True)
class OwnAnswer:
    """An answered task, with the best draft so far."""

    number: int
    desk: Desk
    draft: Reply
    score: Score


@dataclass(slots=True)
class DraftTotals:
    """What one kind of draft has cost, and how much it added to H of the most that it could."""

    drafts: int = 0
    spent: Spending = field(default_factory=lambda: spending(Costs()))
    gained: float = 0.0
    room: float = 0.0

    def add(self, draft: Reply, reviews: int, before: float, after: float) -> None:
        tokens = draft.usage.total
        self.drafts += 1
        self.spent += spending(Costs(draft.calls, tokens, reviews, draft.seconds))
        self.gained += after - before
        self.room += 1 - before


class Evaluation:
    """Has each draft scored, hands in the better one, and keeps the account of costs."""

    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.answers: list[OwnAnswer] = []
        self.first_drafts = DraftTotals()
        self.revisions = DraftTotals()

    @property
    def owed(self) -> int:
        return len(self.seat.desks) - len(self.answers)

    def reviewable(self) -> list[OwnAnswer]:
        """Return the answers with budget left, weakest first and the earlier on a tie."""
        return sorted(
            (s for s in self.answers if s.desk.scores_left), key=lambda s: draft_order(s.score)
        )

    async def first_draft(self, desk: Desk, draft: Reply) -> OwnAnswer:
        answered = OwnAnswer(len(self.answers) + 1, desk, draft, await desk.score(draft))
        self.answers.append(answered)
        self.first_drafts.add(draft, 0, 0.0, answered.score.h)
        await desk.hand_in(draft)
        return answered

    async def revision(self, answered: OwnAnswer, draft: Reply) -> None:
        before, score = answered.score.h, await answered.desk.score(draft)
        if draft_order(score) > draft_order(answered.score):
            answered.draft, answered.score = draft, score
            await answered.desk.hand_in(draft)
        self.revisions.add(draft, 1, before, answered.score.h)
